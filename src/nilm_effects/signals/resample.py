"""Data rule 4: cleaned readings to a regular series."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from nilm_effects.config import Cleaning
from nilm_effects.datasets import Readings
from nilm_effects.datasets.cache import Cache
from nilm_effects.errors import UserError
from nilm_effects.names import AGGREGATE
from nilm_effects.signals.clean import Removed, clean
from nilm_effects.signals.series import Series, period_ns

FINEST = 0.75  # of the recording's own period, whose steps may be irregular


def resample(readings: Cache, period_s: float, rules: Cleaning) -> Series:
    own_s, step_ns = require_period(readings, period_s), period_ns(period_s)
    counts: Removed = Counter()
    binner = Binner(readings.meters, step_ns)
    for chunk in clean(readings, rules, counts):
        binner.add(chunk)
    bins, means = binner.held()
    del binner  # so that each meter's bins are freed as its rows are made
    if np.isnan(means[AGGREGATE]).all():
        raise UserError(
            f"{readings.about['origin']}: no aggregate reading is usable: there is none, or each "
            f"is empty, 0, frozen or above {rules.max_power_w:g} W. Check the file and its units."
        )
    rows, power_w, filled = regular(bins, means, period_ns(rules.max_fill_s) // step_ns)
    counts.update({(meter, "filled"): count for meter, count in filled.items()})
    about = readings.about | {
        "period_s": period_s,
        "cleaning": rules.model_dump(),
        "own_period_s": own_s,
        "span_ns": [int(row) * step_ns for row in rows[[0, -1]]],
        "meters": readings.meters,
        "counts": [[meter, rule, count] for (meter, rule), count in sorted(counts.items())],
    }
    return Series(rows * step_ns, power_w, about)


def require_period(readings: Cache, period_s: float) -> float | None:
    """Refuses a period that is finer than the recording's own, which it returns."""
    own_s = _own_period_s(readings)
    if own_s and period_s < FINEST * own_s:
        raise UserError(
            f"{readings.about['origin']}: a period of {period_s:g} s is finer than the recording, "
            f"which has a reading about every {own_s:g} s. Use {own_s:g} s or longer."
        )
    return own_s


def _own_period_s(chunks: Iterable[Readings]) -> float | None:
    """The aggregate's usual step: the chunks' median steps, each weighted by its length."""
    medians, weights = [], []
    for chunk in chunks:
        if len(steps := np.diff(chunk.time_ns[~np.isnan(chunk.power_w[AGGREGATE])])):
            medians.append(np.quantile(steps, 0.5, method="lower"))
            weights.append(len(steps))
    if not medians:
        return None
    return round(float(np.quantile(medians, 0.5, weights=weights, method="inverted_cdf")) / 1e9, 4)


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
            totals = np.add.reduceat(np.where(known, values, 0), starts, dtype="float64")
            counts = np.add.reduceat(known, starts, dtype="int64")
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
    bins: np.ndarray, means: dict[str, np.ndarray], longest_fill: int
) -> tuple[np.ndarray, dict[str, np.ndarray], dict[str, int]]:
    """The bins with a known aggregate, each meter in them, and how many of those were filled.

    Empties `means`.
    """
    rows = _with_short_gaps(bins[~np.isnan(means[AGGREGATE])], longest_fill)
    power_w, filled = {}, {}
    for meter in list(means):
        power_w[meter], filled[meter] = _filled(bins, means.pop(meter), rows, longest_fill)
    return rows, power_w, filled


def _with_short_gaps(bins: np.ndarray, longest: int) -> np.ndarray:
    """These bins, and the ones in each gap of at most `longest` bins between them."""
    steps = np.r_[np.diff(bins), 1]
    lengths = np.where(steps - 1 <= longest, steps, 1)
    return np.repeat(bins - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def _filled(
    bins: np.ndarray, means: np.ndarray, rows: np.ndarray, longest: int
) -> tuple[np.ndarray, int]:
    """A meter's value in each of `rows`, and how many of those were filled in."""
    known = ~np.isnan(means)
    bins, means = bins[known], means[known]
    if not len(bins):
        return np.full(len(rows), np.nan, "float32"), 0
    previous = bins.searchsorted(rows, "right") - 1
    short_gap_after = np.r_[np.diff(bins) - 1 <= longest, False]
    measured = bins[previous] == rows
    filled = ~measured & short_gap_after[previous]
    return np.where(measured | filled, means[previous], np.nan), int(filled.sum())
