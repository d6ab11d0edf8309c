"""All that a network is told of a house."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Rows:
    """Bins with a known aggregate. The appliance is NaN where it is unknown."""

    bins: np.ndarray  # on the Unix grid, so that a step of more than 1 is a gap
    aggregate_w: np.ndarray
    appliance_w: np.ndarray

    def __getitem__(self, rows: slice) -> "Rows":
        return Rows(self.bins[rows], self.aggregate_w[rows], self.appliance_w[rows])

    @property
    def known(self) -> np.ndarray:
        return np.asarray(~np.isnan(self.appliance_w))
