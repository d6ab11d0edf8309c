"""Samples training batches of windows.

A run is a group of consecutive windows that a network takes at once. For most networks, it is one
window.
"""

from collections.abc import Iterator
from math import ceil

import numpy as np

from nilm_effects.models.training.augmentation import Excerpts, TrainingArrays, cut_batch
from nilm_effects.models.training.recipes import Fit, Recipe
from nilm_effects.preprocessing.rows import Rows
from nilm_effects.preprocessing.windows import PaddedRows
from nilm_effects.registry.models import Network

TARGET_ON_FRACTION = 0.05  # of a batch's rows, in which the appliance should be on
OVERSAMPLING_LIMITS = (0.15, 0.5)  # on the fraction of runs that are drawn near an on row
AUGMENTED_FRACTION = 0.5  # of the runs, which get the residual load from another time
STEPS_AT_ONCE = 25  # the batches of this many steps are drawn and cut together


class Batches:
    """Yields exactly `recipe.windows` windows, in batches that all have the same shape."""

    def __init__(self, rows: Rows, fit: Fit, network: Network, recipe: Recipe) -> None:
        self.fit, self.network, self.recipe = fit, network, recipe
        window = fit.training.window
        self.length = window + recipe.run - 1
        padded = PaddedRows.for_windows(rows.bins, window, network.predicts == "last", recipe.run)
        self.before, self.appliance_w = padded.before, padded.placed(rows.appliance_w)
        aggregate_w = padded.repeated(rows.aggregate_w)
        residual_w = np.maximum(aggregate_w - self.appliance_w, np.minimum(aggregate_w, 0))
        self.series = TrainingArrays(aggregate_w, residual_w, *[self.appliance_w[None]] * 2)

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each step's aggregate and target in watts. The loss ignores a NaN target."""
        rng, batch, run = np.random.default_rng(self.fit.seed), self.recipe.batch, self.recipe.run
        stream = self._epochs(rng) if self.recipe.name == "paper" else self._draws(rng)
        left = self.recipe.windows
        while left > 0:
            starts, residual_starts = next(stream)
            counted = min(left, len(starts) * run)
            left -= counted
            # A short batch is padded, because a new shape would have to be compiled again.
            steps = ceil(counted / run / batch)
            starts, residual_starts = (
                np.resize(part, steps * batch) for part in (starts, residual_starts)
            )
            own, donors = Excerpts(residual_starts), [Excerpts(starts)]
            aggregate_w, targets_w = cut_batch(
                self.length, self.series, own, donors, starts != residual_starts
            )
            appliance_w = targets_w[..., 0]
            if self.network.predicts != "window":
                appliance_w = appliance_w[:, self.before : self.before + run]
            counts = np.arange(len(starts) * run).reshape(-1, run) < counted
            appliance_w = np.where(counts, appliance_w, np.nan)
            yield from zip(np.split(aggregate_w, steps), np.split(appliance_w, steps), strict=True)

    def _epochs(self, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the window of every known row once per epoch, in a new order each epoch."""
        starts = np.flatnonzero(~np.isnan(self.appliance_w)) - self.before
        while True:
            order = rng.permutation(starts)
            for first in range(0, len(order), self.recipe.batch):
                yield (order[first : first + self.recipe.batch],) * 2

    def _draws(self, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield runs at random positions, with oversampling of activations and augmentation."""
        size, run = STEPS_AT_ONCE * self.recipe.batch, self.recipe.run
        unknown = np.isnan(self.appliance_w)
        known = np.flatnonzero(~unknown)
        on = np.flatnonzero(self.appliance_w > self.fit.threshold_w)
        half_width = (self.length if self.network.predicts == "window" else run) // 2
        near = on.searchsorted(on + half_width, "right") - on.searchsorted(on - half_width)
        oversampled_fraction = np.clip(
            TARGET_ON_FRACTION * (2 * half_width + 1) / near.mean(), *OVERSAMPLING_LIMITS
        )
        # Augmentation uses only runs in which the appliance's power is known in every row.
        unknown_before = np.r_[0, np.cumsum(unknown)]
        is_complete = unknown_before[self.length :] == unknown_before[: -self.length]
        complete = np.flatnonzero(is_complete)
        while True:
            # The on row may fall anywhere among the run's targets. The first window belongs to a
            # known row, so that the run stays within one contiguous section.
            around_on = (
                rng.choice(on, size) + rng.integers(-half_width, half_width + 1, size) - run // 2
            )
            firsts = np.where(
                rng.random(size) < oversampled_fraction,
                known.searchsorted(around_on),
                rng.integers(len(known), size=size),
            )
            starts = known[np.minimum(firsts, len(known) - 1)] - self.before
            residual_starts = starts.copy()
            augmented = (rng.random(size) < AUGMENTED_FRACTION) & is_complete[starts]
            residual_starts[augmented] = rng.choice(complete, augmented.sum())
            yield starts, residual_starts
