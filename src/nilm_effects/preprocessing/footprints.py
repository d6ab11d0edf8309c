"""Estimates how each metered appliance shows in the aggregate."""

import numpy as np

LAGS = range(-2, 3)  # by which a plug may lead or trail the meter
MOST_EDGES = 200_000  # that a footprint is fitted to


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
