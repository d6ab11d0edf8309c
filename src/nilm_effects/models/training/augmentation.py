"""Cuts training batches, and augments them with synthetic aggregates.

A synthetic aggregate is the residual load of one time, plus each appliance's power from another
time, which is called its donor. The residual load is the aggregate without those appliances.
"""

from typing import NamedTuple

import numpy as np

from nilm_effects.preprocessing.windows import cut


class TrainingArrays(NamedTuple):
    """A whole training series."""

    aggregate_w: np.ndarray
    residual_w: np.ndarray  # the aggregate less every footprint
    footprints_w: np.ndarray  # (appliances, rows): how each shows in the aggregate
    targets: np.ndarray  # the same shape; NaN is unknown


def cut_batch(
    length: int,
    series: TrainingArrays,
    starts: np.ndarray,
    donors: np.ndarray,
    is_synthetic: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the aggregate in watts as (batch, length), and targets as (batch, length, appliances).

    `starts` is where each real example or residual load begins. `donors` is where each appliance's
    donor begins, as (appliances, batch).
    """
    aggregate_w = cut(series.aggregate_w, starts, length)
    targets = [cut(values, starts, length) for values in series.targets]
    synthetic_w = cut(series.residual_w, starts[is_synthetic], length)
    for appliance, firsts in enumerate(donors[:, is_synthetic]):
        synthetic_w += cut(series.footprints_w[appliance], firsts, length)
        # An unknown appliance is still in the residual load, and an unknown donor adds nothing.
        donor = np.nan_to_num(cut(series.targets[appliance], firsts, length))
        is_unknown = np.isnan(targets[appliance][is_synthetic])
        targets[appliance][is_synthetic] = np.where(is_unknown, np.nan, donor)
    aggregate_w[is_synthetic] = synthetic_w
    return aggregate_w, np.stack(targets, axis=-1)
