"""The rows of a house that a network is trained or tested on."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

HOUSES_APART = 2**48  # bins, which is more than a millisecond's grid has in 8,000 years


@dataclass(frozen=True)
class Rows:
    """Bins with a known aggregate. An appliance is NaN where it is unknown."""

    bins: np.ndarray  # on the Unix grid, so that a step of more than 1 is a gap
    aggregate_w: np.ndarray
    appliance_w: np.ndarray  # (rows,), or (rows, appliances) for a network that learns several

    def __getitem__(self, rows: slice | np.ndarray) -> "Rows":
        return Rows(self.bins[rows], self.aggregate_w[rows], self.appliance_w[rows])

    @property
    def known(self) -> np.ndarray:
        """For each row, whether the power of any appliance is known."""
        return np.asarray(~np.isnan(self.appliance_w).all(axis=(1,) * (self.appliance_w.ndim - 1)))

    @property
    def own_bins(self) -> np.ndarray:
        """The bins as they were in each house, before `concatenate_rows` moved them."""
        return (self.bins + HOUSES_APART // 2) % HOUSES_APART - HOUSES_APART // 2

    def split_houses(self) -> list["Rows"]:
        """Return the rows of each house that `concatenate_rows` joined."""
        firsts = np.flatnonzero(np.diff(self.bins - self.own_bins)) + 1
        return [self[first:end] for first, end in pairwise([0, *firsts, len(self.bins)])]


def concatenate_rows(houses: Sequence[Rows]) -> Rows:
    """Return the rows of several houses as one series, with a gap between the houses."""
    bins, offset = [], 0
    for rows in houses:  # each may be several already
        bins.append(rows.bins + offset)
        offset = bins[-1][-1] - rows.own_bins[-1] + HOUSES_APART
    return Rows(
        np.concatenate(bins),
        np.concatenate([rows.aggregate_w for rows in houses]),
        np.concatenate([rows.appliance_w for rows in houses]),
    )
