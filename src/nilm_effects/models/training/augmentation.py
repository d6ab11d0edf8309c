"""Cuts training batches, and augments them with synthetic aggregates.

A synthetic aggregate is the residual load of one time, plus each appliance's power from another
time, which is called its donor. The residual load is the aggregate without those appliances.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nilm_effects.preprocessing.windows import cut


class TrainingArrays(NamedTuple):
    """A whole training series."""

    aggregate_w: np.ndarray
    residual_w: np.ndarray  # the aggregate less every footprint
    footprints_w: np.ndarray  # (appliances, rows): how each shows in the aggregate
    targets: np.ndarray  # the same shape; NaN is unknown


class Excerpts(NamedTuple):
    """Where each example of a batch is cut from a series. Each array has a value per example."""

    starts: np.ndarray
    gains: np.ndarray | None = None  # by which the power is multiplied
    speeds: np.ndarray | None = None  # rows of the series per sample; a negative one reverses time

    def cut(self, values: np.ndarray, length: int) -> np.ndarray:
        """Return the excerpts of a series, as (examples, length)."""
        if self.speeds is None or self.gains is None:
            return cut(values, self.starts, length)
        # The nearest row is taken, because interpolation would blur the steps in power.
        offsets = np.rint(np.outer(self.speeds, np.arange(length) - length // 2)).astype("int64")
        rows = self.starts[:, None] + length // 2 + offsets
        return np.asarray(values.take(rows, mode="clip") * self.gains[:, None], "float32")


def cut_batch(
    length: int,
    series: TrainingArrays,
    own: Excerpts,
    donors: Sequence[Excerpts],
    is_synthetic: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the aggregate in watts as (batch, length), and targets as (batch, length, appliances).

    `own` has each real example or residual load, and `donors` has each appliance's donors.
    """
    synthetic_w, targets = own.cut(series.residual_w, length), []
    for donor, footprint_w, values in zip(donors, series.footprints_w, series.targets, strict=True):
        synthetic_w += donor.cut(footprint_w, length)
        real, given = own.cut(values, length), donor.cut(values, length)
        # An unknown appliance is still in the residual load, and an unknown donor adds nothing.
        takes_donor = is_synthetic[:, None] & ~np.isnan(real)
        targets.append(np.where(takes_donor, np.where(np.isnan(given), 0, given), real))
    real_w = own.cut(series.aggregate_w, length)
    return np.where(is_synthetic[:, None], synthetic_w, real_w), np.stack(targets, axis=-1)
