"""Samples training batches of sequences, for `fcn`."""

from collections.abc import Iterator
from itertools import islice
from math import ceil

import numpy as np

from nilm_effects.models.saved import Output
from nilm_effects.models.training.augmentation import TrainingArrays, cut_batch
from nilm_effects.models.training.batches import STEPS_AT_ONCE
from nilm_effects.models.training.recipes import Fit, Recipe
from nilm_effects.preprocessing.footprints import footprints
from nilm_effects.preprocessing.rows import Rows
from nilm_effects.preprocessing.windows import PaddedRows

SYNTHETIC_FRACTION = 0.6  # of the sequences
ON_FRACTION = 0.3  # of the sequences, drawn where some appliance is on
DONOR_ON_FRACTION = 0.5  # of the traces of a synthetic sequence, drawn where their appliance is on
ON_W = 10  # above its standby power


class SequenceBatches:
    """Scales each appliance's power, and draws real and synthetic sequences."""

    def __init__(self, rows: Rows, fit: Fit, recipe: Recipe) -> None:
        self.seed, self.recipe = fit.seed, recipe
        padded = PaddedRows(rows.bins, recipe.run, recipe.run)
        least_w, low_w = (np.nanquantile(rows.appliance_w, share, axis=0) for share in (0.002, 0.2))
        # The lower quantile is for an appliance that is on most of the time.
        standby_w = np.where(low_w - least_w < ON_W, low_w, least_w)
        above_w = padded.placed(np.maximum(rows.appliance_w - standby_w, 0))
        on_w = np.minimum(ON_W, np.nanmax(above_w, axis=0) / 2)
        self.known = padded.positions[rows.known]
        self.on = [np.flatnonzero(is_on) for is_on in (above_w > on_w).T]
        unit_w = np.array(
            [_size(values[on]) for values, on in zip(above_w.T, self.on, strict=True)], "float32"
        )
        self.outputs = list(map(Output, standby_w.tolist(), unit_w.tolist()))
        self.thresholds, targets = on_w / unit_w, above_w / unit_w
        self.means = np.nanmean(targets, axis=0)
        self.on_fractions = np.array([len(on) for on in self.on]) / (~np.isnan(targets)).sum(axis=0)

        aggregate_w = padded.repeated(rows.aggregate_w)
        footprints_w = footprints(aggregate_w, above_w, unit_w, ceil(60 / fit.period_s))
        floor_w = np.quantile(rows.aggregate_w, 0.01).astype("float32")
        residual_w = np.maximum(aggregate_w - footprints_w.sum(axis=1), floor_w)
        by_appliance = map(np.ascontiguousarray, (footprints_w.T, targets.T))
        self.series = TrainingArrays(aggregate_w, residual_w, *by_appliance)

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each step's aggregate in watts, and its scaled targets."""
        rng, length = np.random.default_rng(self.seed), self.recipe.run
        size = STEPS_AT_ONCE * self.recipe.batch

        def starts(on: np.ndarray, on_fraction: float) -> np.ndarray:
            anywhere = rng.choice(self.known, size)
            rows = rng.choice(on, size) if len(on) else anywhere
            rows = np.where(rng.random(size) < on_fraction, rows, anywhere)
            return rows - rng.integers(length, size=size)

        for first in range(0, self.recipe.steps, STEPS_AT_ONCE):
            around = np.stack([starts(on, ON_FRACTION) for on in self.on])
            own = np.take_along_axis(around, rng.integers(len(around), size=(1, size)), 0)[0]
            donors = np.stack([starts(on, DONOR_ON_FRACTION) for on in self.on])
            is_synthetic = rng.random(size) < SYNTHETIC_FRACTION
            parts = cut_batch(length, self.series, own, donors, is_synthetic)
            batches = zip(*(np.split(part, STEPS_AT_ONCE) for part in parts), strict=True)
            yield from islice(batches, self.recipe.steps - first)


def _size(power_w: np.ndarray) -> float:
    """Return the root mean square power, which is the unit of an appliance's target."""
    return max(float(np.sqrt(np.mean(power_w**2))), 1.0) if len(power_w) else 1.0
