"""Hashes the code of a user's model, and runs a NILMTK model in a separate process."""

import hashlib
import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from nilm_effects.config.plugins import Plugin
from nilm_effects.errors import UserError
from nilm_effects.models.plugins import plugin_worker
from nilm_effects.models.plugins.functions import FunctionPlugin, require_framework
from nilm_effects.models.training.recipes import Fit
from nilm_effects.preprocessing.rows import Rows
from nilm_effects.preprocessing.series import period_ns

THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "TF_NUM_INTRAOP_THREADS",
)


def source_hash(plugin: Plugin) -> str:
    """Return a hash of every source file in the model's package, without importing it."""
    if isinstance(plugin, FunctionPlugin):  # it may have no file, and its fits are not reused
        return ""
    require_framework(plugin)
    return hash_package_of(plugin.path, plugin.python)


def fit_and_predict(fit: Fit, appliance: str, train: Rows, test: Rows, threads: int) -> np.ndarray:
    """Return the predicted watts for each test row. The model never sees their ground truth."""
    assert fit.plugin
    train, step_ns = train[train.known], period_ns(fit.period_s)
    job = {"path": fit.plugin.path, "params": fit.plugin.params, "seed": fit.seed}
    with TemporaryDirectory() as folder:
        Path(folder, "job.json").write_text(json.dumps(job | {"appliance": appliance}))
        np.savez(
            Path(folder, "rows.npz"),
            train_bins=train.bins,
            train_ns=train.own_bins * step_ns,
            train_aggregate=train.aggregate_w,
            train_appliance=train.appliance_w,
            test_bins=test.bins,
            test_ns=test.own_bins * step_ns,
            test_aggregate=test.aggregate_w,
        )
        _run(fit.plugin.path, fit.plugin.python, ["fit", folder], threads)
        predicted_w = np.load(Path(folder, "predicted.npy"))
    if not np.isfinite(predicted_w).all():
        raise UserError(f"{fit.plugin.path}: it predicted NaN or infinity. Check its `params`.")
    return np.maximum(predicted_w, 0)


@cache
def hash_package_of(path: str, python: Path | None = None) -> str:
    """Return a hash of the source files of the package that an import path starts with."""
    digest = hashlib.sha256()
    for file in json.loads(_run(path, python, ["locate", path]).splitlines()[-1]):
        digest.update(Path(file).read_bytes())
    return digest.hexdigest()[:16]


def _run(path: str, python: Path | None, arguments: list[str], threads: int = 1) -> str:
    """Run `plugin_worker` with these arguments, and return what it prints."""
    interpreter = python or sys.executable
    try:
        done = subprocess.run(
            [interpreter, plugin_worker.__file__, *arguments],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=os.environ | dict.fromkeys(THREAD_LIMITS, str(threads)),
        )
    except OSError as error:
        raise UserError(
            f"{interpreter}: {error.strerror}. Set `python` to the interpreter that has {path}."
        ) from None
    if done.returncode:
        lines = done.stderr.strip().splitlines() or [f"status {done.returncode}"]
        *where, cause = (line for line in lines[-9:] if not line.startswith("Traceback"))
        sys.stderr.writelines(f"{path}: {line}\n" for line in where)
        raise UserError(
            f"{path} failed under {interpreter}: {cause:.500}. Check the import path, `python` and "
            "`params`."
        )
    return done.stdout
