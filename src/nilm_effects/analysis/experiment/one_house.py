"""The interval of an effect within one house, for experiments with too few houses to generalise."""

from collections.abc import Callable

import numpy as np
from scipy import special

from nilm_effects.analysis.experiment.contrasts import as_percent, log_ratio
from nilm_effects.analysis.inference.confidence_intervals import ALPHA

MOST_BLOCKS = 15
FEWEST_DAYS = 3


def estimate_interval(
    score: Callable[[np.ndarray], np.ndarray], days: np.ndarray
) -> tuple[float, float]:
    """Return a 95% interval in percent, by leaving out one block of consecutive days at a time.

    `days` numbers each test row's day. `score` takes a mask of the rows to keep, and returns the
    control's score and then the level's, one for each partner. This jackknife suits any score. It
    covers the choice of test days, and not the luck of training.
    """
    dates, day = np.unique(days, return_inverse=True)
    if len(dates) < FEWEST_DAYS:
        return np.nan, np.nan
    blocks = min(len(dates), MOST_BLOCKS)
    block = day * blocks // len(dates)

    def estimate(kept: np.ndarray) -> float:
        scores = score(kept)
        return float(log_ratio(scores[1:], scores[:1]).mean())

    without_one = np.array([estimate(block != left_out) for left_out in range(blocks)])
    margin = special.stdtrit(blocks - 1, 1 - ALPHA / 2) * np.sqrt(blocks - 1) * without_one.std()
    low, high = as_percent(estimate(block >= 0) + np.array([-margin, margin]))
    return float(low), float(high)
