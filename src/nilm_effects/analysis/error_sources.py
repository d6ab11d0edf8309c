"""Splits a model's absolute error by its source, and by which other appliance was running."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from nilm_effects.activations import ActivationRule, find_activations, is_in_use

# In the order of 2 * (the appliance is running) + (it is predicted to be running).
SOURCES = ["standby", "false use", "missed use", "wrong power"]
NONE = "none"
BLOCK_S = 6 * 3600  # errors are taken to be independent between blocks of this length
ALPHA = 0.01
LEAST_EXCESS = 0.05  # of the MAE; a smaller excess over chance is not worth naming


class ScoredRows(NamedTuple):
    """The test rows of one house, appliance and period."""

    bins: np.ndarray
    period_s: float
    truth_w: np.ndarray
    rule: ActivationRule
    others_on: Mapping[str, np.ndarray]  # for each other metered appliance, whether it is on


def split_error(rows: ScoredRows, predictions_w: list[np.ndarray]) -> pd.DataFrame:
    """Return the error of one model, averaged over its seeds, by `source` and `during`.

    `mae_share` sums to 1. `chance_share` is what it would be if the error had nothing to do with
    the other appliances, and `p` tests whether it is larger than that.
    """
    names, during = _label_rows(rows)
    is_running = _is_running(rows.truth_w, rows)
    _, block = np.unique(rows.bins * rows.period_s // BLOCK_S, return_inverse=True)
    shape = len(SOURCES), len(names), block.max() + 1

    def total(source: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        cells = np.ravel_multi_index((source, during, block), shape)
        return np.bincount(cells, weights, np.prod(shape)).reshape(shape)

    error_w = np.mean(
        [
            total(2 * is_running + _is_running(own_w, rows), np.abs(own_w - rows.truth_w))
            for own_w in predictions_w
        ],
        axis=0,
    )
    # A use can be missed only while the appliance runs, and be false only while it does not.
    possible_rows = total(2 * is_running, None)[[0, 0, 2, 2]]
    chance_w, p = _compare_with_chance(error_w, possible_rows)
    part_w, whole_w = error_w.sum(axis=2), error_w.sum()
    p[:, names.index(NONE)] = np.nan
    largest_first = np.argsort(-part_w, axis=None, kind="stable")[: np.count_nonzero(part_w)]
    source, other = cells = np.unravel_index(largest_first, part_w.shape)
    share, chance_share = part_w[cells] / whole_w, chance_w[cells] / whole_w
    return pd.DataFrame(
        {
            "source": np.take(SOURCES, source),
            "during": np.take(names, other),
            "mae_share": share,
            "mae_w": part_w[cells] / len(during),
            "chance_share": chance_share,
            "p": p[cells],
            "above_chance": (share - chance_share >= LEAST_EXCESS) & (p[cells] < ALPHA),
        }
    )


def _is_running(power_w: np.ndarray, rows: ScoredRows) -> np.ndarray:
    """Return, for each row, whether the power is above the threshold or in a pause of a use."""
    is_on = power_w > rows.rule.threshold_w
    uses = find_activations(rows.bins[is_on], rows.period_s, rows.rule)
    return np.asarray(is_on | is_in_use(rows.bins, uses))


def _label_rows(rows: ScoredRows) -> tuple[list[str], np.ndarray]:
    """Return the values of `during`, and each row's index into them.

    Where several appliances are on, the row goes to the one that is on least often. A fridge
    therefore never takes the rows of a kettle.
    """
    names = [NONE, *sorted(rows.others_on, key=lambda name: -rows.others_on[name].sum())]
    during = np.zeros(len(rows.bins), int)
    for number, name in enumerate(names[1:], start=1):
        during[rows.others_on[name]] = number
    return names, during


def _compare_with_chance(error_w: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the summed error that chance gives each source and appliance, and a one-sided p-value.

    The arguments are sums of errors and counts of rows, with the shape (sources, during, blocks).
    The test is a score test of the covariance between a row's error and the appliance being on,
    with its variance estimated from the blocks.
    """
    block_error_w, block_counts = (a.sum(axis=1, keepdims=True) for a in (error_w, counts))
    all_rows = np.maximum(block_counts.sum(axis=2, keepdims=True), 1)
    mean_w = block_error_w.sum(axis=2, keepdims=True) / all_rows
    fraction_on = counts.sum(axis=2, keepdims=True) / all_rows
    scores = error_w - mean_w * counts - fraction_on * (block_error_w - mean_w * block_counts)
    deviation = np.sqrt((scores**2).sum(axis=2))
    z = scores.sum(axis=2) / np.where(deviation > 0, deviation, np.nan)
    return (mean_w * counts).sum(axis=2), ndtr(-z)
