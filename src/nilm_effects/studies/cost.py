"""The cost of a study's fits on a reference machine, from the measured cost of each model.

These figures size the jobs, so they are the same on every machine. `pipeline/estimate.py` turns
them into a time on this one.
"""

from collections.abc import Iterable
from typing import NamedTuple

from nilm_effects.config.datasets import Dataset
from nilm_effects.config.households import DisaggregationStudy
from nilm_effects.config.requirements import Requirements
from nilm_effects.config.studies import DateRange
from nilm_effects.models.training import block_recipes
from nilm_effects.models.training.block_recipes import BlockFit
from nilm_effects.models.training.recipes import Fit, recipe_for, training_for
from nilm_effects.preprocessing.blocks.sections import TRAINING_ROWS
from nilm_effects.registry.models import BLOCK_MODELS, network_of
from nilm_effects.studies.requirements import training_runs
from nilm_effects.studies.requirements.disaggregators import fit_of

FIT_S = 0.25  # to start one
PREDICTING = 0.35  # of what training on a block costs
START_S = 8  # to trace and compile a network
YEAR_S = 365 * 86_400


class Cost(NamedTuple):
    fits: int
    seconds: float  # of one core


def of_sweep(study: Requirements, appliance: str, model: str, houses: list[str]) -> Cost:
    """Return the cost of a sweep, assuming that every house has enough blocks of both states."""
    planned = training_runs.plan_runs(study, model, dict.fromkeys(houses, True))
    sizes = [
        (t.period_s, len(t.houses), len({u.house for u in evaluations}))
        for t, evaluations in planned.items()
    ]
    if training_runs.is_tuned(study, model):
        for fold in training_runs.folds_of(study, dict.fromkeys(houses, True)):
            others = len(houses) - len(fold)
            sizes += [
                (study.periods_s[0], others - others // 4, others // 4)
            ] * study.training.search_steps

    if model in study.disaggregators:
        seconds = sum(_of_disaggregator(study, model, *size[:2]) for size in sizes)
        return Cost(len(sizes), seconds)

    fit = BlockFit(model, 0, study.training, block_recipes.published(model, appliance))
    samples = {rate.period_s: rate.samples for rate in training_runs.rates_of(study)}
    short_us, long_us = BLOCK_MODELS[model].profile.microseconds(study.training.recipe)
    sample_us = max(long_us - short_us, 0) / (900 - 99)
    tested = 2 * study.test_blocks if study.test_blocks else 60 * 86_400 / study.block_s
    seconds = 0.0
    for period_s, training, testing in sizes:
        blocks = 2.0 * study.training.blocks_per_state * training
        if BLOCK_MODELS[model].sees != "features":
            blocks = block_recipes.recipe_for(fit, training).windows + PREDICTING * tested * testing
        seconds += FIT_S + blocks * (short_us + sample_us * max(samples[period_s] - 99, 0)) / 1e6
    return Cost(len(sizes), seconds)


def _of_disaggregator(study: Requirements, model: str, period_s: float, houses: int) -> float:
    """Return the seconds of one fit in a sweep, if each house has two months of readings."""
    rows = houses * min(round(60 * 86_400 / period_s) + 1, TRAINING_ROWS)
    fit = fit_of(model, 0, study.training, period_s)
    (window_us,) = fit.network.profile.microseconds(study.training.recipe)
    windows = recipe_for(fit, rows).windows
    return START_S / 2 + windows * window_us / 1e6  # some fits share their compiled code


def of_fit(
    study: DisaggregationStudy, model: str, period_s: float, dataset: Dataset, houses: int = 1
) -> float:
    """Return the seconds of one core for a fit on this many houses, on a reference machine."""
    share = study.train_share if study.split == "time" else houses
    rows = rows_of(study, period_s, dataset) * share * (1 - study.validation_share)
    fit = Fit(model, 0, training_for(model, study.training), period_s)
    (window_us,) = fit.network.profile.microseconds(study.training.recipe)
    return FIT_S + recipe_for(fit, max(round(rows), 1)).windows * window_us / 1e6


def rows_of(study: DateRange, period_s: float, dataset: Dataset) -> float:
    """Return the number of rows in one house. An unknown time span is taken to be a year."""
    if study.start and study.end:
        return (study.end - study.start).total_seconds() / period_s
    return (YEAR_S if dataset.path else 86_400 * dataset.simulation.days) / period_s


def guesses_length(study: DisaggregationStudy, model: str, dataset: Dataset) -> bool:
    """Return whether a fit's cost depends on the length of recordings that have not been read."""
    training = training_for(model, study.training)
    goes_by_rows = bool(training.epochs or training.recipe == "paper")
    is_known = not dataset.path or bool(study.start and study.end)
    return goes_by_rows and not is_known and not network_of(model).is_baseline


def total(costs: Iterable[Cost]) -> Cost:
    fits, seconds = zip(*costs, strict=True)
    return Cost(sum(fits), sum(seconds))
