"""Samples training batches of sequences, for `fcn`."""

from collections.abc import Iterator
from itertools import islice
from math import ceil
from typing import NamedTuple

import numpy as np

from nilm_effects.models.saved import Output
from nilm_effects.models.training.augmentation import Excerpts, TrainingArrays, cut_batch
from nilm_effects.models.training.batches import STEPS_AT_ONCE
from nilm_effects.models.training.recipes import Fit, Recipe
from nilm_effects.preprocessing.footprints import footprints
from nilm_effects.preprocessing.rows import Rows
from nilm_effects.preprocessing.windows import PaddedRows

ON_FRACTION = 0.3  # of the sequences, drawn where some appliance is on
DONOR_ON_FRACTION = 0.5  # of the traces of a synthetic sequence, drawn where their appliance is on
ON_W = 10  # above its standby power


class Augmentation(NamedTuple):
    """How synthetic sequences vary. The spreads are standard deviations of a factor's logarithm."""

    synthetic_fraction: float  # of the sequences
    donor_gain_sd: float = 0
    donor_speed_sd: float = 0
    residual_gain_sd: float = 0
    residual_speed_sd: float = 0
    reversed_fraction: float = 0  # of the residual loads


SAME_HOUSE = Augmentation(0.6)
UNSEEN_HOUSES = Augmentation(0.9, 0.2, 0.25, 0.3, 0.125, 0.5)
FEW_DAYS = Augmentation(0.9, 0.05, 0.15, 0.3, 0.075, 0.5)


class SequenceBatches:
    """Scales each appliance's power, and draws real and synthetic sequences."""

    def __init__(
        self,
        rows: Rows,
        fit: Fit,
        recipe: Recipe,
        augmentation: Augmentation,
        unit_w: np.ndarray | None = None,
    ) -> None:
        """`unit_w` has the unit of each appliance's target, if a trained network has set it."""
        self.seed, self.recipe, self.augmentation = fit.seed, recipe, augmentation
        # Each house has its own makes, so it has its own standby powers and footprints.
        houses = rows.split_houses()
        paddings = [PaddedRows(house.bins, recipe.run, recipe.run) for house in houses]
        standbys_w = [_standby_w(house.appliance_w) for house in houses]
        aboves_w = [
            padded.placed(np.maximum(house.appliance_w - standby_w, 0))
            for house, padded, standby_w in zip(houses, paddings, standbys_w, strict=True)
        ]
        above_w = np.concatenate(aboves_w)
        on_w = np.minimum(ON_W, np.nanmax(above_w, axis=0) / 2)
        self.known = np.flatnonzero(~np.isnan(above_w).all(axis=1))
        self.on = [np.flatnonzero(is_on) for is_on in (above_w > on_w).T]
        if unit_w is None:
            sizes_w = [_size(values[on]) for values, on in zip(above_w.T, self.on, strict=True)]
            unit_w = np.array(sizes_w, "float32")
        self.outputs = list(map(Output, np.median(standbys_w, axis=0).tolist(), unit_w.tolist()))
        self.thresholds, targets = on_w / unit_w, above_w / unit_w
        self.means = np.nanmean(targets, axis=0)
        self.on_fractions = np.array([len(on) for on in self.on]) / (~np.isnan(targets)).sum(axis=0)

        parts = []
        for house, padded, own_w in zip(houses, paddings, aboves_w, strict=True):
            aggregate_w = padded.repeated(house.aggregate_w)
            footprints_w = footprints(aggregate_w, own_w, unit_w, ceil(60 / fit.period_s))
            floor_w = np.quantile(house.aggregate_w, 0.01).astype("float32")
            residual_w = np.maximum(aggregate_w - footprints_w.sum(axis=1), floor_w)
            parts.append((aggregate_w, residual_w, footprints_w))
        series = *map(np.concatenate, zip(*parts, strict=True)), targets
        self.series = TrainingArrays(*(np.ascontiguousarray(values.T) for values in series))

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each step's aggregate in watts, and its scaled targets."""
        rng, length = np.random.default_rng(self.seed), self.recipe.run
        size, varies = STEPS_AT_ONCE * self.recipe.batch, self.augmentation

        def starts(on: np.ndarray, on_fraction: float) -> np.ndarray:
            anywhere = rng.choice(self.known, size)
            rows = rng.choice(on, size) if len(on) else anywhere
            rows = np.where(rng.random(size) < on_fraction, rows, anywhere)
            return rows - rng.integers(length, size=size)

        def vary(firsts: np.ndarray, *spreads: float, reverse: float = 0) -> Excerpts:
            """Draw a gain and a speed for each synthetic sequence."""
            if not any(spreads):
                return Excerpts(firsts)
            draws = rng.normal(size=(2, size)).clip(-2, 2) * is_synthetic
            gains, speeds = np.exp(np.c_[list(spreads)] * draws).astype("float32")
            is_reversed = is_synthetic & (rng.random(size) < reverse)
            return Excerpts(firsts, gains, np.where(is_reversed, -speeds, speeds))

        for first in range(0, self.recipe.steps, STEPS_AT_ONCE):
            is_synthetic = rng.random(size) < varies.synthetic_fraction
            around = np.stack([starts(on, ON_FRACTION) for on in self.on])
            own = vary(
                around[rng.integers(len(around), size=size), np.arange(size)],
                varies.residual_gain_sd,
                varies.residual_speed_sd,
                reverse=varies.reversed_fraction,
            )
            donors = [
                vary(starts(on, DONOR_ON_FRACTION), varies.donor_gain_sd, varies.donor_speed_sd)
                for on in self.on
            ]
            parts = cut_batch(length, self.series, own, donors, is_synthetic)
            batches = zip(*(np.split(part, STEPS_AT_ONCE) for part in parts), strict=True)
            yield from islice(batches, self.recipe.steps - first)


def _standby_w(appliance_w: np.ndarray) -> np.ndarray:
    least_w, low_w = (np.nanquantile(appliance_w, share, axis=0) for share in (0.002, 0.2))
    # The lower quantile is for an appliance that is on most of the time.
    return np.where(low_w - least_w < ON_W, low_w, least_w)


def _size(power_w: np.ndarray) -> float:
    """Return the root mean square power, which is the unit of an appliance's target."""
    return max(float(np.sqrt(np.mean(power_w**2))), 1.0) if len(power_w) else 1.0
