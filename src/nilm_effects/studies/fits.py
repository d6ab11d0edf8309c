"""The store of finished fits, keyed by all that decides one: its settings, its code and its rows.

Snakemake reruns a whole job when anything in it changes, or when it was interrupted. The store
keeps that job from training again what it, or another study, has trained already.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import to_json

from nilm_effects.signals.series import Series, read_series
from nilm_effects.studies.code import code_hash

Prediction = tuple[np.ndarray, dict[str, Any]]  # for every test row, and a record of the training


class Stored(NamedTuple):
    """One fit's files."""

    predictions: Path
    model: Path
    checkpoint: Path

    def get(self, predict: Callable[[], Prediction]) -> Prediction:
        """`predict` is called only if the fit is not there. The predictions come back flat."""
        if not self.predictions.exists():
            predicted, record = predict()
            columns = {"predicted": predicted.ravel()}
            Series(np.zeros(predicted.size, "int64"), columns, record).write(self.predictions)
        self.checkpoint.unlink(missing_ok=True)
        found = read_series(self.predictions)
        return found.power_w["predicted"], found.about


def place(key: object, modules: list[str], store: Path) -> Stored:
    """`key` is the fit's settings and rows, and `modules` are those of `models` that it runs."""
    code = code_hash(*(f"nilm_effects.models.{name}" for name in ("backend", *modules)))
    stem = hashlib.sha256(to_json([key, code])).hexdigest()[:32]
    return Stored(*(store / f"{stem}.{kind}" for kind in ("parquet", "npz", "checkpoint")))
