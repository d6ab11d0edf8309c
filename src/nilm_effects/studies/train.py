"""Stage: every model and seed of one house, appliance and period, to test predictions."""

from pathlib import Path

import numpy as np

from nilm_effects.config import Split, Training
from nilm_effects.models.recipes import Fit
from nilm_effects.signals.series import Series, period_ns, read_about, read_series
from nilm_effects.signals.split import LeftOut, coverage, read_parts
from nilm_effects.studies.fits import fitted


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
        predicted_w, record = fitted(fit, parts, store, threads, label)
        power_w[column] = predicted_w[known]
        about["fits"].append({"model": fit.model, "seed": fit.seed, "column": column} | record)
    Series(test.bins[known] * period_ns(about["period_s"]), power_w, about).write(predictions)
