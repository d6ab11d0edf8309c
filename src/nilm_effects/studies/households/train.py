"""This stage trains models for one house and period, and saves them with their test predictions."""

from pathlib import Path

import numpy as np

from nilm_effects.config.datasets import Cleaning
from nilm_effects.config.households import Split, Training
from nilm_effects.config.plugins import Plugin
from nilm_effects.files import atomic_write, link
from nilm_effects.models.saved import TrainingOrigin
from nilm_effects.models.training.recipes import Fit, is_learnt_together, training_for
from nilm_effects.names import find_meter, slug
from nilm_effects.preprocessing.metadata import PredictionMetadata, SeriesMetadata
from nilm_effects.preprocessing.predictions import Predictions
from nilm_effects.preprocessing.series import period_ns, read_metadata, read_series
from nilm_effects.preprocessing.split import DataSplit, LeftOut, coverage, read_split, read_together
from nilm_effects.preprocessing.usable import find_house_rule
from nilm_effects.studies.households.fitting import fit_or_load


def run(
    appliances: list[str],
    thresholds_w: dict[str, float],
    plan: Split,
    models: dict[str, Plugin | None],
    seeds: list[int],
    training: Training,
    series: Path,
    others: list[Path],
    threads: int,
    store: Path,
    folder: Path,
) -> None:
    """Train every model and seed. With `split: unseen_house`, train on the houses in `others`."""
    house = read_metadata(series)
    known_fraction = coverage(read_series(series, []), plan)
    with atomic_write(folder) as scratch:
        for appliance in appliances:
            rule = find_house_rule(house, appliance, house["period_s"], thresholds_w=thresholds_w)
            threshold_w = rule.threshold_w
            metadata = PredictionMetadata(
                **house,
                appliance=appliance,
                threshold_w=threshold_w,
                coverage=known_fraction,
                split=plan.split,
                left_out=None,
                fits=[],
                constant_w=0,
                place=0,
            )
            path = scratch / f"{slug(appliance)}.parquet"
            try:
                parts = read_split(series, others, appliance, plan, threshold_w)
            except LeftOut as reason:
                metadata["left_out"] = str(reason)
                Predictions(np.empty(0, "int64"), {}, metadata).write(path)
                continue

            seen_w = np.concatenate([parts.train.appliance_w, parts.validation.appliance_w])
            metadata["constant_w"] = float(np.nanmedian(seen_w))
            test, known = parts.test, parts.test.known
            power_w = {"aggregate": test.aggregate_w[known], "truth": test.appliance_w[known]}
            for model, seed in ((model, seed) for model in models for seed in seeds):
                fit = Fit(
                    model,
                    seed,
                    training_for(model, training),
                    house["period_s"],
                    plugin=models[model],
                )
                meter = find_meter(appliance, house["meters"]) or appliance
                if fit.network.takes_sequences:
                    learnt, rows = _find_learnt_together(meter, parts, series, plan)
                else:
                    learnt, rows, fit = [meter], parts, fit._replace(threshold_w=threshold_w)
                origin = TrainingOrigin(
                    appliances=learnt,
                    houses=parts.houses,
                    period_s=house["period_s"],
                    simulated=house["simulated"],
                    cleaning=Cleaning(**house["cleaning"]),
                )
                found = fit_or_load(
                    fit, rows, origin, store, threads, _label(house, learnt, fit, seeds)
                )
                column = f"{model}.{seed}"
                power_w[column] = found.predicted_w[known, learnt.index(meter)]
                metadata["fits"].append(
                    {"model": model, "seed": seed, "column": column} | found.record
                )
                if found.model:
                    link(found.model, scratch / slug(appliance) / f"{model}_{seed}.npz")
            time_ns = test.bins[known] * period_ns(house["period_s"])
            Predictions(time_ns, power_w, metadata).write(path)


def _find_learnt_together(
    meter: str, own: DataSplit, series: Path, plan: Split
) -> tuple[list[str], DataSplit]:
    """Return the appliances that `fcn` learns together with this one, and their rows."""
    if is_learnt_together(meter, plan):
        meters = [m for m in read_metadata(series)["meters"] if is_learnt_together(m, plan)]
        learnt, parts = read_together(series, sorted(meters), plan)
        if meter in learnt:
            return learnt, parts
    return [meter], own.with_columns(None)


def _label(house: SeriesMetadata, learnt: list[str], fit: Fit, seeds: list[int]) -> str:
    label = f"house {house['house']}, {', '.join(learnt)} at {fit.period_s:g} s, {fit.model}"
    if len(seeds) > 1:
        label += f" seed {fit.seed}"
    return f"simulated {label}" if house["simulated"] else label
