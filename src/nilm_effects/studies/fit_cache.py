"""The cache of finished fits. A fit's key covers its settings, its code and its rows.

Snakemake reruns a whole job when anything in it changes, or when it was interrupted. With this
cache, the job does not repeat a fit that it, or another study, has already trained.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import to_json

from nilm_effects.io import parquet
from nilm_effects.studies.code_hashes import hash_fit

Prediction = tuple[np.ndarray, dict[str, Any]]  # for every test row, and a record of the training
# For each fit that this process has asked for, whether an earlier one had done any of its work.
reused: dict[Path, bool] = {}


class CachedFit(NamedTuple):
    """The files of one fit."""

    predictions: Path
    model: Path
    checkpoint: Path

    def get(self, predict: Callable[[], Prediction]) -> Prediction:
        """Return the fit's predictions as a flat array. Call `predict` if none are stored."""
        reused.setdefault(self.predictions, self.predictions.exists() or self.checkpoint.exists())
        if not self.predictions.exists():
            predicted, record = predict()
            parquet.write(self.predictions, [({"predicted": predicted.ravel()}, record)])
        self.checkpoint.unlink(missing_ok=True)
        record = parquet.read_metadata(self.predictions)
        return parquet.read_columns(self.predictions)["predicted"], record


def locate(key: object, entry_points: list[str], store: Path) -> CachedFit:
    """Return a fit's files. `key` has its settings and rows, and `entry_points` name its code."""
    code = hash_fit(*entry_points)
    stem = hashlib.sha256(to_json([key, code])).hexdigest()[:32]
    return CachedFit(*(store / f"{stem}.{kind}" for kind in ("parquet", "npz", "checkpoint")))
