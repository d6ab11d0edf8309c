"""One fit of a households study: from the store, or else trained and put there."""

import hashlib
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nilm_effects.models import backend, plugins
from nilm_effects.models.kept import Kept, Origin
from nilm_effects.models.recipes import Fit
from nilm_effects.progress import duration
from nilm_effects.signals.rows import joined
from nilm_effects.signals.split import Parts
from nilm_effects.studies import fits


class Fitted(NamedTuple):
    predicted_w: np.ndarray  # (test rows, appliances)
    record: dict[str, Any]
    model: Path | None  # a NILMTK model is not kept


def fitted(fit: Fit, parts: Parts, origin: Origin, store: Path, threads: int, label: str) -> Fitted:
    digest = hashlib.sha256()
    for rows in (parts.train, parts.validation, parts.test):
        digest.update(len(rows.bins).to_bytes(8))
        for values in (rows.bins, rows.aggregate_w, rows.appliance_w):
            digest.update(values.tobytes())
    source = fit.plugin and plugins.source_hash(fit.plugin)
    stored = fits.place([fit, fit.network, source, origin, digest.hexdigest()], fit.modules, store)
    is_outside = bool(fit.plugin and fit.plugin.nilmtk)

    def predict() -> fits.Prediction:
        hardware = {"device": "outside"} if is_outside else backend.start(threads)
        began = time.monotonic()
        if is_outside:  # it does its own validation
            seen = joined([parts.train, parts.validation])
            predicted_w = plugins.predicted(fit, origin.appliances[0], seen, parts.test, threads)
            record: dict[str, Any] = {}
        else:
            trainer = import_module(f"nilm_effects.models.{fit.network.trainer}")
            model, record = trainer.train(
                fit, parts.train, parts.validation, label, stored.checkpoint
            )
            predicted_w = model(parts.test.bins, parts.test.aggregate_w)
            about = Kept(
                model=fit.model,
                seed=fit.seed,
                plugin=fit.plugin,
                origin=origin,
                network=model.settings,
            )
            about.write(stored.model, model.weights())
        seconds = time.monotonic() - began
        where = "" if is_outside else f" on the {hardware['device'].upper()}"
        print(f"{label}: trained{where} in {duration(seconds)}", file=sys.stderr)
        return predicted_w, record | hardware | {"seconds": round(seconds, 2)}

    if not is_outside and not stored.model.exists():  # deleted, perhaps to make room
        stored.predictions.unlink(missing_ok=True)
    predicted_w, record = stored.get(predict)
    by_appliance = predicted_w.reshape(len(parts.test.bins), -1)
    return Fitted(by_appliance, record, None if is_outside else stored.model)
