"""Runs one fit of a households study, unless the cache already has its result."""

import hashlib
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nilm_effects.models.plugins import external
from nilm_effects.models.saved import ModelMetadata, TrainingOrigin
from nilm_effects.models.training import backend
from nilm_effects.models.training.recipes import Fit
from nilm_effects.preprocessing.rows import concatenate_rows
from nilm_effects.preprocessing.split import DataSplit
from nilm_effects.progress import duration
from nilm_effects.registry.models import without_profile
from nilm_effects.studies import fit_cache


class FitResult(NamedTuple):
    predicted_w: np.ndarray  # (test rows, appliances)
    record: dict[str, Any]
    model: Path | None  # a NILMTK model is not saved


def fit_or_load(
    fit: Fit, parts: DataSplit, origin: TrainingOrigin, store: Path, threads: int, label: str
) -> FitResult:
    """Return the fit from the cache in `store`, or train it and add it there."""
    digest = hashlib.sha256()
    for rows in (parts.train, parts.validation, parts.test):
        digest.update(len(rows.bins).to_bytes(8))
        for values in (rows.bins, rows.aggregate_w, rows.appliance_w):
            digest.update(values.tobytes())
    source = fit.plugin and external.source_hash(fit.plugin)
    stored = fit_cache.locate(
        [fit, without_profile(fit.network), source, origin, digest.hexdigest()],
        [__name__, *fit.modules],
        store,
    )
    is_nilmtk = bool(fit.plugin and fit.plugin.nilmtk)

    def predict() -> fit_cache.Prediction:
        if is_nilmtk or fit.network.is_baseline:
            hardware = {"device": "outside" if is_nilmtk else "cpu"}
        else:
            hardware = backend.start(threads)
        began = time.monotonic()
        if is_nilmtk:  # it does its own validation
            seen = concatenate_rows([parts.train, parts.validation])
            predicted_w = external.fit_and_predict(
                fit, origin.appliances[0], seen, parts.test, threads
            )
            record: dict[str, Any] = {}
        else:
            trainer = import_module(fit.network.trainer)
            model, record = trainer.train(
                fit, parts.train, parts.validation, label, stored.checkpoint
            )
            predicted_w = model(parts.test.bins, parts.test.aggregate_w)
            metadata = ModelMetadata(
                model=fit.model,
                seed=fit.seed,
                plugin=fit.plugin,
                origin=origin,
                network=model.settings,
            )
            metadata.write(stored.model, model.weights())
        seconds = time.monotonic() - began
        print(f"{label}: trained in {duration(seconds)} ({hardware['device']})", file=sys.stderr)
        return predicted_w, record | hardware | {"seconds": round(seconds, 2)}

    if not is_nilmtk and not stored.model.exists():  # the user may have deleted it
        stored.predictions.unlink(missing_ok=True)
    predicted_w, record = stored.get(predict)
    by_appliance = predicted_w.reshape(len(parts.test.bins), -1)
    return FitResult(by_appliance, record, None if is_nilmtk else stored.model)
