"""The store of finished fits, keyed by all that decides one: its settings, its code and its rows.

Snakemake reruns a whole job when anything in it changes, or when it was interrupted. The store
keeps that job from training again what it, or another study, has trained already.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json

from nilm_effects.signals.series import Series, read_series
from nilm_effects.studies.code import code_hash

Prediction = tuple[np.ndarray, dict[str, Any]]  # for every test row, and a record of the training


def stored(
    key: object, modules: list[str], store: Path, predict: Callable[[], Prediction]
) -> Prediction:
    """`key` is the fit's settings and rows, and `modules` are those of `models` that it runs."""
    code = code_hash(*(f"nilm_effects.models.{name}" for name in ("backend", *modules)))
    path = store / f"{hashlib.sha256(to_json([key, code])).hexdigest()[:32]}.parquet"
    if not path.exists():
        predicted, record = predict()
        Series(np.zeros(len(predicted), "int64"), {"predicted": predicted}, record).write(path)
    found = read_series(path)
    return found.power_w["predicted"], found.about
