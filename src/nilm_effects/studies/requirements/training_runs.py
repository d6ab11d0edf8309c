"""Chooses the training houses and the test houses of each fit in a requirements study."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nilm_effects.analysis.requirements.axes import HOUSES, RATE
from nilm_effects.config.requirements import Requirements
from nilm_effects.models.training.block_recipes import RANGES
from nilm_effects.preprocessing.blocks.block_windows import Rate


class TrainingRun(NamedTuple):
    fold: int | None  # whose tuning it takes; None where nothing is tuned
    period_s: float
    houses: tuple[str, ...]  # that it trains on
    seed: int


class Evaluation(NamedTuple):
    """One row of scores that a training run gives."""

    house: str
    sweep: str
    repeat: int


def rates_of(study: Requirements) -> list[Rate]:
    """Return the study's sampling rates, with the fastest first."""
    per_block = (float(f"{study.block_s / period_s:.6g}") for period_s in study.periods_s)
    return [
        Rate(period_s, samples, max(round(samples), study.context_samples, 1))
        for period_s, samples in zip(study.periods_s, per_block, strict=True)
    ]


def is_tuned(study: Requirements, model: str) -> bool:
    return study.training.tuning == "search" and model in RANGES


def folds_of(study: Requirements, houses: dict[str, bool]) -> list[list[str]]:
    """Divide the houses into folds. `houses` says of each whether it can be trained on.

    Those that can are spread evenly over the folds.
    """
    order = sorted(houses, key=lambda house: (not houses[house], _hash(house)))
    count = min(study.folds, len(order))
    return [order[first::count] for first in range(count)]


def house_counts_of(study: Requirements, trainable: int) -> list[int]:
    """Return the numbers of training houses, lowered where they would leave no test house."""
    return sorted({min(count, max(trainable - 1, 1)) for count in study.house_counts})


def plan_runs(
    study: Requirements, model: str, houses: dict[str, bool]
) -> dict[TrainingRun, list[Evaluation]]:
    """Return each distinct fit with its evaluations. Fits of the same shape are neighbours."""
    found: dict[TrainingRun, list[Evaluation]] = defaultdict(list)
    trainable = sorted(house for house in houses if houses[house])
    periods_s = study.periods_s if study.sweeps(model) else study.periods_s[:1]
    counts = house_counts_of(study, len(trainable)) if study.sweeps(model) else []
    for number, fold in enumerate(folds_of(study, houses)):
        tuning = number if is_tuned(study, model) else None
        draws = [
            (period_s, [house for house in trainable if house not in fold], fold, RATE.name, 0)
            for period_s in periods_s
        ] + [
            (study.houses_period_s, subset, tested, HOUSES.name, repeat)
            for count in counts
            for repeat in range(study.repeats_of(model))
            for subset, tested in _subsets(trainable, fold, count, (number, repeat))
        ]
        for period_s, subset, tested, sweep, repeat in draws:
            for seed in study.seeds if subset else ():
                training_run = TrainingRun(tuning, period_s, tuple(sorted(subset)), seed)
                found[training_run] += [Evaluation(house, sweep, repeat) for house in tested]
    return dict(sorted(found.items(), key=lambda item: (*item[0][:2], len(item[0].houses))))


def _subsets(
    trainable: list[str], fold: list[str], count: int, draw: tuple[int, int]
) -> Iterator[tuple[list[str], list[str]]]:
    """Yield `count` training houses with their test houses, until the whole fold is tested.

    The fold is tested in parts if too few houses are left to train on. Within one draw, a larger
    subset contains the smaller ones, so that they differ by little else.
    """
    order = np.random.default_rng(draw).permutation(trainable).tolist()
    fits = len(set(trainable) - set(fold)) >= count
    size = len(fold) if fits else max(len(trainable) - count, 1)
    for first in range(0, len(fold), size):
        tested = fold[first : first + size]
        yield [house for house in order if house not in tested][:count], tested


def seed_of(training_run: TrainingRun) -> int:
    """Return a seed for each subset of houses, so that no curve rests on one initialisation."""
    return _hash(f"{training_run.seed} {training_run.houses}") % 2**31


def _hash(text: str) -> int:
    return int(np.random.default_rng(zlib.crc32(text.encode())).integers(2**63))
