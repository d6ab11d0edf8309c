"""Data rule 4: each bin's mean, and the short gaps between bins filled."""

import numpy as np

from nilm_effects.datasets import Readings
from nilm_effects.names import AGGREGATE


class Binner:
    """The bins that hold any row, and each meter's mean in them; with `pick`, its first reading."""

    def __init__(self, meters: list[str], step_ns: int, pick: bool = False) -> None:
        self.step_ns, self.pick = step_ns, pick
        self.bins = [np.empty(0, "int64")]
        self.means = {meter: [np.empty(0, "float32")] for meter in meters}
        self.tail: dict[str, tuple[float, int]] = {}  # the last bin's sum and count; it may go on

    def add(self, chunk: Readings) -> None:
        which = chunk.time_ns // self.step_ns
        starts = np.flatnonzero(np.r_[True, which[1:] != which[:-1]])
        goes_on = len(self.bins[-1]) and self.bins[-1][-1] == which[0]
        for meter, means in self.means.items():
            values = chunk.power_w[meter]
            known = ~np.isnan(values)
            if self.pick:
                taken = which[0] if goes_on and self.tail[meter][1] else which[0] - 1
                known[known.copy()] = np.diff(which[known], prepend=taken) != 0
            if known.all():
                counts = np.diff(np.r_[starts, len(values)])
            else:
                values, counts = np.where(known, values, 0), np.add.reduceat(known * 1, starts)
            totals = np.add.reduceat(values.astype("float64"), starts)
            if goes_on:
                totals[0] += self.tail[meter][0]
                counts[0] += self.tail[meter][1]
                means[-1] = means[-1][:-1]
            self.tail[meter] = totals[-1], counts[-1]
            with np.errstate(invalid="ignore"):
                means.append((totals / counts).astype("float32"))
        if goes_on:
            self.bins[-1] = self.bins[-1][:-1]
        self.bins.append(which[starts])

    def held(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        for parts in (self.bins, *self.means.values()):
            parts[:] = [np.concatenate(parts)]
        return self.bins[0], {meter: parts[0] for meter, parts in self.means.items()}

    def forget_before(self, first: int) -> None:
        """Call after `held`."""
        start = self.bins[0].searchsorted(first)
        for parts in (self.bins, *self.means.values()):
            parts[0] = parts[0][start:]


def regular(
    bins: np.ndarray,
    means: dict[str, np.ndarray],
    longest_fill: int,
    between: tuple[int, int] = (-(2**62), 2**62),
) -> tuple[np.ndarray, dict[str, np.ndarray], dict[str, int]]:
    """The bins with a known aggregate, each meter in them, and how many of those were filled."""
    rows = _with_short_gaps(bins[~np.isnan(means[AGGREGATE])], longest_fill)
    rows = rows[slice(*rows.searchsorted(between))]
    latest, power_w, filled = bins.searchsorted(rows, "right") - 1, {}, {}
    for meter, values in means.items():
        power_w[meter] = values[latest]
        empty = np.flatnonzero(np.isnan(power_w[meter]) | (bins[latest] != rows))
        power_w[meter][empty] = _filled(bins, values, rows[empty], longest_fill)
        filled[meter] = int(np.count_nonzero(~np.isnan(power_w[meter][empty])))
    return rows, power_w, filled


def _with_short_gaps(bins: np.ndarray, longest: int) -> np.ndarray:
    """These bins, and the ones in each gap of at most `longest` bins between them."""
    steps = np.r_[np.diff(bins), 1][: len(bins)]
    lengths = np.where(steps - 1 <= longest, steps, 1)
    return np.repeat(bins - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def _filled(bins: np.ndarray, means: np.ndarray, empty: np.ndarray, longest: int) -> np.ndarray:
    """What a meter's `empty` bins take: its previous value if the gap is short, or else NaN."""
    if not len(empty) or not (known := ~np.isnan(means)).any():
        return np.full(len(empty), np.nan)
    previous = bins[known].searchsorted(empty) - 1
    is_short = np.r_[np.diff(bins[known]) - 1 <= longest, False]
    return np.where(is_short[previous], means[known][previous], np.nan)
