"""What a study could have detected, and how many homes would detect a given effect.

Both are for the test in `robust`, with 80% power, in homes as varied and as noisy as those seen.
"""

import numpy as np
import pandas as pd
from scipy import special

from nilm_effects import names
from nilm_effects.analysis.terms import column_of

POWER = 0.8
MATTERS_PCT = 50  # between the houses above a term's mean and the rest, unless a target is given
MOST_HOUSES = 2**20


def target(term: str, values: np.ndarray, given_pct: dict[str, float]) -> float:
    """The change in the log, per unit of a term, that would matter."""
    given = {names.key(name): percent for name, percent in given_pct.items()}
    for name in (term,) if term == f"{column_of(term)}^2" else (term, column_of(term), "all"):
        if percent := given.get(names.key(name)):
            return float(np.log1p(percent / 100))
    above = values > values.mean()
    return float(np.log1p(MATTERS_PCT / 100) / (values[above].mean() - values[~above].mean()))


def detectable(tests: pd.DataFrame, houses: np.ndarray, alpha: float) -> np.ndarray:
    """The least change in the log that each test would detect, had it this many houses.

    `tests` has each one's `houses` and the columns of `robust.Slopes`.
    """
    freedom = np.maximum(tests.freedom + tests.freedom_per_house * (houses - tests.houses), 1)
    critical_t = -special.stdtrit(freedom, alpha / 2)
    # Jennett and Welch's normal approximation to the noncentral t.
    mean_error = np.sqrt(2 / freedom) * special.poch(freedom / 2, 0.5)
    spread = np.sqrt(1 + critical_t**2 * (1 - mean_error**2))
    errors = critical_t * mean_error + special.ndtri(POWER) * spread
    return np.asarray(errors * tests.pooled_error * np.sqrt(tests.houses / houses))


def houses_needed(tests: pd.DataFrame, alpha: float) -> np.ndarray:
    """The fewest houses that detect each `target`, by bisection. NaN above `MOST_HOUSES`."""
    too_few, enough = tests.least_houses.to_numpy() - 1, np.full(len(tests), MOST_HOUSES)
    for _ in range(MOST_HOUSES.bit_length()):
        middle = np.ceil((too_few + enough) / 2)
        detects = detectable(tests, middle, alpha) <= np.abs(tests.target.to_numpy())
        too_few, enough = np.where(detects, too_few, middle), np.where(detects, middle, enough)
    return np.where(enough < MOST_HOUSES, enough, np.nan)
