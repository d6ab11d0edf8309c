"""Stage: every model and seed of one house, appliance and period, to test predictions."""

import hashlib
import sys
import time
from pathlib import Path

import numpy as np

from nilm_effects.config import Split, Training
from nilm_effects.models import NETWORKS, backend
from nilm_effects.models.recipes import Fit
from nilm_effects.progress import duration
from nilm_effects.signals.series import Series, period_ns, read_about, read_series
from nilm_effects.signals.split import LeftOut, Parts, coverage, read_parts
from nilm_effects.studies.fits import Prediction, stored


def run(
    appliance: str,
    threshold_w: float,
    plan: Split,
    models: list[str],
    seeds: list[int],
    training: Training,
    threads: int,
    series: Path,
    store: Path,
    predictions: Path,
) -> None:
    about = read_about(series)
    about["coverage"] = coverage(read_series(series, []), plan)
    about |= {"appliance": appliance, "threshold_w": threshold_w, "fits": [], "left_out": None}
    try:
        parts = read_parts(series, appliance, plan, threshold_w)
    except LeftOut as reason:
        Series(np.empty(0, "int64"), {}, about | {"left_out": str(reason)}).write(predictions)
        return

    test, known = parts.test, parts.test.known
    power_w = {"aggregate": test.aggregate_w[known], "truth": test.appliance_w[known]}
    for fit in (Fit(model, seed, training, threshold_w) for model in models for seed in seeds):
        column = f"{fit.model}.{fit.seed}"
        label = f"house {about['house']}, {appliance} at {about['period_s']:g} s, {fit.model}"
        label += f" seed {fit.seed}" * (len(seeds) > 1)
        label = f"simulated {label}" if about["simulated"] else label
        predicted_w, record = _fitted(fit, parts, store, threads, label)
        power_w[column] = predicted_w[known]
        about["fits"].append({"model": fit.model, "seed": fit.seed, "column": column} | record)
    Series(test.bins[known] * period_ns(about["period_s"]), power_w, about).write(predictions)


def _fitted(fit: Fit, parts: Parts, store: Path, threads: int, label: str) -> Prediction:
    def predict() -> Prediction:
        hardware = backend.start(threads)
        from nilm_effects.models.training import train  # Keras takes seconds to import

        began = time.monotonic()
        trained = train(fit, parts.train, parts.validation, label)
        predicted_w, seconds = trained.predict(parts.test), time.monotonic() - began
        device = hardware["device"].upper()
        print(f"{label}: trained on the {device} in {duration(seconds)}", file=sys.stderr)
        return predicted_w, trained.record | hardware | {"seconds": round(seconds, 2)}

    digest = hashlib.sha256()
    for rows in (parts.train, parts.validation, parts.test):
        digest.update(len(rows.bins).to_bytes(8))
        for values in (rows.bins, rows.aggregate_w, rows.appliance_w):
            digest.update(values.tobytes())
    key = [fit, NETWORKS[fit.model], digest.hexdigest()]
    return stored(key, ["training", fit.model], store, predict)
