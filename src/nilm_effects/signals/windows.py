"""Data rule 5: windows that never reach across a gap, cut only when a batch needs them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nilm_effects.signals.rows import Rows


class Padded:
    """Rows laid end to end, with each unbroken stretch padded by its own first and last value.

    A window centred on a row therefore sees that row's stretch and nothing else. The appliance
    is NaN in the padding, so that no loss or score counts it.
    """

    def __init__(self, rows: Rows, window: int, run: int = 1) -> None:
        """`run` is the most neighbouring windows that will be cut as one."""
        self.window, self.half = window, window // 2
        self.starts = np.flatnonzero(np.r_[True, np.diff(rows.bins) != 1])
        self.lengths = np.diff(np.r_[self.starts, len(rows.bins)])
        # The last of the windows that tile a stretch may hold just one of its rows.
        before, after = self.half, window - 1
        stretch = np.repeat(np.arange(len(self.starts)), self.lengths)
        self.positions = np.arange(len(stretch)) + before + stretch * (before + after)

        copies = np.ones(len(stretch), "int64")
        copies[self.starts] += before
        copies[self.starts + self.lengths - 1] += after
        copies[-1] += run - 1
        self.aggregate_w = np.repeat(rows.aggregate_w, copies)
        self.appliance_w = np.full(len(self.aggregate_w), np.nan, "float32")
        self.appliance_w[self.positions] = rows.appliance_w

    def covering(self, stride: int) -> np.ndarray:
        """The starts of windows, `stride` apart within each stretch, that cover every row."""
        counts = -(-self.lengths // stride)
        nth = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        firsts = self.positions[self.starts] + stride // 2 - self.half
        return np.asarray(np.repeat(firsts, counts) + nth * stride)


def cut(values: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray:
    """(starts, length) copies."""
    return np.asarray(sliding_window_view(values, length)[starts])
