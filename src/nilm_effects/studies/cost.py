"""Roughly how long a study takes on 2 cores, from the fits that `benchmarks/fit_costs.py` times."""

from typing import NamedTuple

from nilm_effects.config import Households, Requirements
from nilm_effects.models import BLOCK_MODELS, block_recipes
from nilm_effects.models.block_recipes import BlockFit
from nilm_effects.models.recipes import Fit, recipe_for
from nilm_effects.names import counted
from nilm_effects.progress import duration
from nilm_effects.studies import trials

# Microseconds to train on a block of 99 samples, and of 900.
BLOCK_US = {
    "logistic": (4, 4),
    "random_forest": (70, 60),
    "lenet": (85, 300),
    "lstm": (210, 270),
    "cnn1": (35, 100),
    "cnn2": (60, 90),
    "cnn3": (95, 140),
    "sgn": (900, 820),
}
PAPER_BLOCK_US = BLOCK_US | {"lstm": (180, 2100), "sgn": (660, 7300)}
FIT_S = 0.25  # to start one
PREDICTING = 0.35  # of what training on a block costs
# A households study: a fit of the fast recipe's own length, and windows a second otherwise.
FAST_FIT_S = 70
WINDOWS_A_SECOND = {"fast": 12_000, "paper": 5_000}
YEAR_S = 365 * 86_400


class Cost(NamedTuple):
    fits: int
    seconds: float

    def __str__(self) -> str:
        return (
            f"up to {counted(self.fits, 'fit')}: roughly {duration(self.seconds)} on 2 cores, less "
            "any that are trained already"
        )


def of_sweep(study: Requirements, appliance: str, model: str, houses: list[str]) -> Cost:
    """If every house has both states, and enough blocks of each."""
    planned = trials.trials(study, model, dict.fromkeys(houses, True))
    sizes = [
        (t.period_s, len(t.houses), len({u.house for u in uses})) for t, uses in planned.items()
    ]
    if trials.is_tuned(study, model):
        for fold in trials.folds_of(study, dict.fromkeys(houses, True)):
            others = len(houses) - len(fold)
            sizes += [
                (study.periods_s[0], others - others // 4, others // 4)
            ] * study.training.search_steps

    fit = BlockFit(model, 0, study.training, block_recipes.published(model, appliance))
    samples = {rate.period_s: rate.samples for rate in trials.rates_of(study)}
    short_us, long_us = (BLOCK_US if study.training.recipe == "fast" else PAPER_BLOCK_US)[model]
    sample_us = max(long_us - short_us, 0) / (900 - 99)
    tested = 2 * study.test_blocks if study.test_blocks else 60 * 86_400 / study.block_s
    seconds = 0.0
    for period_s, training, testing in sizes:
        blocks = 2.0 * study.training.blocks_per_state * training
        if BLOCK_MODELS[model].sees != "features":
            blocks = block_recipes.recipe_for(fit, training).windows + PREDICTING * tested * testing
        seconds += FIT_S + blocks * (short_us + sample_us * max(samples[period_s] - 99, 0)) / 1e6
    return Cost(len(sizes), seconds)


def of_households(study: Households, periods_s: list[float], span_s: float | None) -> Cost:
    """`periods_s` has one for each job. A span that is not known is taken to be a year."""
    fits, training = len(study.models) * len(study.seeds), study.training
    if training.recipe == "fast" and not training.epochs:
        return Cost(fits * len(periods_s), fits * len(periods_s) * FAST_FIT_S)
    if study.start and study.end:
        span_s = (study.end - study.start).total_seconds()
    rows = sum((span_s or YEAR_S) / period_s for period_s in periods_s) * study.train_share
    fit = Fit(study.models[0], 0, training, threshold_w=0)  # any model is given as many windows
    windows = fits * recipe_for(fit, round(rows * (1 - study.validation_share))).windows
    return Cost(fits * len(periods_s), windows / WINDOWS_A_SECOND[training.recipe])
