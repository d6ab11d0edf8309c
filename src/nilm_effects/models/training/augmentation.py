"""Cuts training batches, and augments them with synthetic aggregates.

A synthetic aggregate is the residual load of one time, plus each appliance's power from another
time, which is called its donor. The residual load is the aggregate without those appliances.
"""

from typing import NamedTuple

import numpy as np

from nilm_effects.preprocessing.windows import cut

LAGS = range(-2, 3)  # by which a plug may lead or trail the meter
MOST_EDGES = 200_000  # that a footprint is fitted to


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


def footprints(
    aggregate_w: np.ndarray, plugs_w: np.ndarray, unit_w: np.ndarray, apart: int
) -> np.ndarray:
    """Return each plug's readings, filtered to look as they do in the aggregate.

    A clamp can read a microwave 40% above its plug, and a little later. Each filter is a ridge
    regression on the changes over `apart` rows, so with few edges it stays near the plug's own
    readings.
    """
    known = ~np.isnan(plugs_w).all(axis=1)
    plugs_w = np.nan_to_num(plugs_w)
    changes = (plugs_w[apart:] != plugs_w[:-apart]).any(axis=1)
    near = np.convolve(changes, np.ones(len(LAGS)), "same") > 0
    rows = np.flatnonzero(near & known[apart:] & known[:-apart])
    rows = rows[rows + apart - LAGS[0] < len(plugs_w)][:: len(rows) // MOST_EDGES + 1]
    lagged = rows[:, None] - LAGS
    steps_w = (plugs_w[lagged + apart] - plugs_w[lagged]).astype("float64")
    steps_w = steps_w.reshape(len(rows), len(LAGS) * len(unit_w))
    plain = np.repeat(np.equal(LAGS, 0), len(unit_w))
    ridge_penalty = np.tile(10.0 * unit_w**2, len(LAGS))
    seen_w = aggregate_w[rows + apart] - aggregate_w[rows]
    taps = np.linalg.solve(
        steps_w.T @ steps_w + np.diag(ridge_penalty), seen_w @ steps_w + ridge_penalty * plain
    )
    by_lag = zip(LAGS, taps.reshape(len(LAGS), -1).astype("float32"), strict=True)
    return np.asarray(sum(np.roll(plugs_w, lag, axis=0) * weights for lag, weights in by_lag))
