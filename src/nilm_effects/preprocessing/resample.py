"""Cleans and resamples a house's readings, one piece at a time, in bounded memory."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from nilm_effects import limits
from nilm_effects.config.datasets import Cleaning
from nilm_effects.datasets import Readings
from nilm_effects.datasets.cache import Cache
from nilm_effects.datasets.metadata import RuleCounts
from nilm_effects.datasets.meters.logging_modes import LATE
from nilm_effects.errors import UserError
from nilm_effects.names import AGGREGATE
from nilm_effects.preprocessing.binning import Binner, fill_short_gaps
from nilm_effects.preprocessing.clean import Removed, clean
from nilm_effects.preprocessing.metadata import SeriesMetadata
from nilm_effects.preprocessing.series import Series, period_ns


class UnusableHouse(UserError):
    """A house whose aggregate gives no series at the period that was asked for."""

    def __init__(self, origin: str, reason: str, fix: str) -> None:
        super().__init__(f"{origin}: {reason}. {fix}")
        self.reason = reason


FINEST = 0.75  # the shortest period allowed, as a fraction of the recording's own period


def resample(readings: Cache, period_s: float, rules: Cleaning) -> Series:
    found = list(resample_in_pieces(readings, period_s, rules))
    power_w = {m: np.concatenate([p.power_w.pop(m) for p in found]) for m in readings.meters}
    return Series(np.concatenate([piece.time_ns for piece in found]), power_w, found[0].metadata)


def resample_in_pieces(
    readings: Cache, period_s: float, rules: Cleaning, pick: bool = False
) -> Iterator[Series]:
    """Yield the resampled pieces. They share their metadata, which is complete after the last.

    With `pick`, a bin takes its first reading instead of the mean.
    """
    step_ns, counts = period_ns(period_s), read_counts(readings)
    binner = Binner(readings.logging, step_ns, rules.max_fill_s, pick)
    longest_fill = max(binner.longest_fill.values())
    metadata = start_metadata(readings, period_s, rules)
    metadata["own_period_s"] = require_period(readings, period_s)
    _require_bins(readings, step_ns, binner.longest_fill[AGGREGATE])
    done, ends = -(2**62), np.empty(0, "int64")
    for chunk in chain(clean(readings, readings.logging, rules, counts), [None]):
        if chunk:
            binner.add(chunk)
        bins, means = binner.so_far()
        # The last bin may go on, and the gap before it is not yet known to be short.
        safe = bins[-1] - longest_fill - 1 if chunk else 2**62
        rows, power_w, filled = fill_short_gaps(bins, means, binner.longest_fill, (done, safe))
        binner.forget_before(safe - longest_fill - 1)
        counts.update({(meter, "filled"): count for meter, count in filled.items()})
        done, time_ns = safe, rows * step_ns
        if len(rows):
            start_ns, end_ns = metadata["within_ns"]
            ends = np.r_[ends, time_ns[(time_ns + step_ns > start_ns) & (time_ns < end_ns)]]
            ends = ends[[0, -1]] if len(ends) else ends
            yield Series(time_ns, power_w, metadata)
    if not len(ends) and metadata["empty_legs"]:
        raise UnusableHouse(
            metadata["origin"],
            f"the aggregate is a sum, and its leg '{metadata['empty_legs'][0]}' has no readings",
            "If that leg is not in use, ignore it with `channels` (or --channel).",
        )
    if not len(ends):
        raise UnusableHouse(
            metadata["origin"],
            "no aggregate reading is usable: there is none, or each is empty, 0, frozen or above "
            f"{rules.max_power_w:g} W",
            "Check the file and its units.",
        )
    metadata["span_ns"], metadata["counts"] = ends.tolist(), list_counts(counts)


def start_metadata(readings: Cache, period_s: float, rules: Cleaning) -> SeriesMetadata:
    """Return the metadata of a series that has no rows yet."""
    return SeriesMetadata(
        **readings.metadata,
        period_s=period_s,
        cleaning=rules.model_dump(),
        own_period_s=None,
        meters=readings.meters,
        span_ns=[],
        counts=[],
        unusable=None,
    )


def read_counts(readings: Cache) -> Removed:
    """Return what was counted while the files were read, before any cleaning."""
    return Counter(
        {(meter, rule): count for meter, rule, count in readings.metadata["read_counts"]}
    )


def list_counts(counts: Removed) -> RuleCounts:
    return [(meter, rule, count) for (meter, rule), count in sorted(counts.items())]


def require_period(readings: Cache, period_s: float) -> float | None:
    """Return the recording's own period, and refuse a `period_s` that is shorter than it."""
    own_s = own_period_s(readings, AGGREGATE)
    if own_s and period_s < FINEST * own_s:
        raise UnusableHouse(
            readings.metadata["origin"],
            f"a period of {period_s:g} s is finer than the recording, which has a reading about "
            f"every {own_s:g} s",
            f"Use {own_s:g} s or longer.",
        )
    return own_s


def own_period_s(readings: Cache, meter: str) -> float | None:
    """Return a meter's usual step: the median of the chunks' median steps, weighted by rows."""
    if readings.logging[meter].is_held:  # then its rows are not its readings
        return readings.logging[meter].period_s
    medians, weights = [], []
    for steps in _steps_ns(readings.only(meter), meter):
        if len(steps):
            sample = steps[::13] if len(steps) > 10**5 else steps  # which is enough for a median
            medians.append(np.quantile(sample, 0.5, method="lower"))
            weights.append(len(steps))
    if not medians:
        return None
    return round(float(np.quantile(medians, 0.5, weights=weights, method="inverted_cdf")) / 1e9, 4)


def _require_bins(readings: Cache, step_ns: int, longest_fill: int) -> None:
    if (mains := readings.logging[AGGREGATE]).is_held:
        longest_fill = max(longest_fill, period_ns(LATE * mains.hold_s) // step_ns)
    if readings.metadata["rows"] * (longest_fill + 1) <= limits.BINS:
        return
    spans = (steps / step_ns for steps in _steps_ns(readings.only(AGGREGATE), AGGREGATE))
    if (bins := sum(np.where(s <= longest_fill + 1, s, 1).sum() for s in spans)) > limits.BINS:
        raise UserError(
            f"{readings.metadata['origin']}: a period of {step_ns / 1e9:g} s would make "
            f"{bins:,.0f} bins, and the limit is {limits.BINS:,}. Use a longer period or a shorter "
            "`max_fill_s`."
        )


def _steps_ns(chunks: Iterable[Readings], meter: str) -> Iterator[np.ndarray]:
    return (np.diff(chunk.time_ns[~np.isnan(chunk.power_w[meter])]) for chunk in chunks)
