"""The store of finished fits, keyed by all that decides one: its settings, its code and its rows.

Snakemake reruns a whole job when anything in it changes, or when it was interrupted. The store
keeps that job from training again what it, or another study, has trained already.
"""

import hashlib
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json

from nilm_effects.models import NETWORKS, backend
from nilm_effects.models.recipes import Fit
from nilm_effects.progress import duration
from nilm_effects.signals.series import Series, read_series
from nilm_effects.signals.split import Parts
from nilm_effects.studies.code import code_hash


def fitted(
    fit: Fit, parts: Parts, store: Path, threads: int, label: str
) -> tuple[np.ndarray, dict[str, Any]]:
    """The prediction for every test row, and a record of the training."""
    path = store / f"{_key(fit, parts)}.parquet"
    if not path.exists():
        hardware = backend.start(threads)
        from nilm_effects.models.training import train  # Keras takes seconds to import

        began = time.monotonic()
        trained = train(fit, parts.train, parts.validation, label)
        predicted_w = trained.predict(parts.test)
        record = trained.record | hardware | {"seconds": round(time.monotonic() - began, 2)}
        took = duration(record["seconds"])
        print(f"{label}: trained on the {hardware['device'].upper()} in {took}", file=sys.stderr)
        Series(parts.test.bins, {"predicted": predicted_w}, record).write(path)
    stored = read_series(path)
    return stored.power_w["predicted"], stored.about


def _key(fit: Fit, parts: Parts) -> str:
    modules = (f"nilm_effects.models.{name}" for name in ("backend", "training", fit.model))
    digest = hashlib.sha256(to_json([fit, NETWORKS[fit.model], code_hash(*modules)]))
    for rows in (parts.train, parts.validation, parts.test):
        digest.update(len(rows.bins).to_bytes(8))
        for values in (rows.bins, rows.aggregate_w, rows.appliance_w):
            digest.update(values.tobytes())
    return digest.hexdigest()[:32]
