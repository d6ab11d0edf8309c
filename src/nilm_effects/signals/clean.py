"""Data rule 3: readings that measure nothing become unknown."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from nilm_effects.config import Cleaning
from nilm_effects.datasets import Readings
from nilm_effects.names import AGGREGATE, REACTIVE

RUN = np.dtype(
    [("power_w", "f4"), ("first", "i8"), ("last", "i8"), ("readings", "i8"), ("above", "i8")]
)
HOLDS_NS = 120 * 10**9  # an aggregate's reading, for a plug that is read at other instants
Removed = Counter[tuple[str, str]]  # readings by meter and rule


def clean(chunks: Iterable[Readings], rules: Cleaning, removed: Removed) -> Iterator[Readings]:
    """The chunks with NaN for what is unknown, counted into `removed`.

    `chunks` is read twice, in time order: a run is known to be frozen only well after its start.
    """
    frozen = _frozen_spans(chunks, rules)
    removed.update({(meter, "frozen_stretches"): len(spans) for meter, spans in frozen.items()})
    for (time_ns, power_w, _), _ in _possible(chunks, rules, removed):
        stuck = _within(time_ns, frozen[AGGREGATE])
        for meter in power_w:
            _remove(power_w, meter, stuck, removed, "frozen_aggregate")
            if meter not in (AGGREGATE, REACTIVE):
                _remove(power_w, meter, _within(time_ns, frozen[meter]), removed, "frozen_plug")
        yield Readings(time_ns, power_w)


def _possible(
    chunks: Iterable[Readings], rules: Cleaning, removed: Removed
) -> Iterator[tuple[Readings, np.ndarray]]:
    """Each chunk less its impossible readings, and what the aggregate last read at each row."""
    last_ns, last_w = np.array([-(2**62)]), np.array([np.nan], "float32")
    for time_ns, given_w, _ in chunks:
        power_w, total_w = dict(given_w), given_w[AGGREGATE]
        known = ~np.isnan(total_w)
        if known.all():
            last_ns, last_w = time_ns[-1:], total_w[-1:]
        else:
            read_ns, read_w = np.r_[last_ns, time_ns[known]], np.r_[last_w, total_w[known]]
            latest = np.cumsum(known)
            total_w = np.where(read_ns[latest] + HOLDS_NS >= time_ns, read_w[latest], np.nan)
            last_ns, last_w = read_ns[-1:], read_w[-1:]
        outage = np.flatnonzero((total_w == 0) & rules.zero_aggregate_is_unknown)
        for meter, values in given_w.items():
            if max(np.fmax.reduce(values), -np.fmin.reduce(values)) > rules.max_power_w:
                too_high = np.flatnonzero(np.abs(values) > rules.max_power_w)
                _remove(power_w, meter, too_high, removed, "too_high")
            _remove(power_w, meter, outage, removed, "zero_aggregate")
        yield Readings(time_ns, power_w), total_w


def _remove(
    power_w: dict[str, np.ndarray], meter: str, rows: np.ndarray, removed: Removed, rule: str
) -> None:
    if len(rows):
        power_w[meter] = values = power_w[meter].copy()
        removed[meter, rule] += int(np.count_nonzero(~np.isnan(values[rows])))
        values[rows] = np.nan


def _frozen_spans(chunks: Iterable[Readings], rules: Cleaning) -> dict[str, np.ndarray]:
    """For each meter, the runs of one repeated value that count as frozen."""
    spans: dict[str, list[np.ndarray]] = defaultdict(list)
    open_run: dict[str, np.ndarray] = defaultdict(lambda: np.empty(0, RUN))
    for (time_ns, power_w, _), total_w in _possible(chunks, rules, Counter()):
        for meter, values in power_w.items():
            runs = _runs(time_ns, values, total_w, open_run[meter], rules.frozen_readings)
            spans[meter].append(_frozen(meter, runs[:-1], rules))
            open_run[meter] = runs[-1:].copy()
    return {
        meter: np.concatenate([*found, _frozen(meter, open_run[meter], rules)])
        for meter, found in spans.items()
    }


def _runs(
    time_ns: np.ndarray, values: np.ndarray, total_w: np.ndarray, before: np.ndarray, least: int
) -> np.ndarray:
    """A chunk's first and last run of one value, and those of `least` readings or more.

    They carry on from the run `before`, if there is one.
    """
    if not (known := ~np.isnan(values)).all():
        time_ns, values, total_w = time_ns[known], values[known], total_w[known]
    if not len(values):
        return before
    edges = np.flatnonzero(np.r_[True, values[1:] != values[:-1], True])
    kept = np.diff(edges) >= least
    kept[[0, -1]] = True
    starts, ends = edges[:-1][kept], edges[1:][kept]
    above = np.flatnonzero(values > total_w)
    runs = np.empty(len(starts), RUN)
    runs["power_w"], runs["readings"] = values[starts], ends - starts
    runs["first"], runs["last"] = time_ns[starts], time_ns[ends - 1]
    runs["above"] = above.searchsorted(ends) - above.searchsorted(starts)
    if not len(before) or before["power_w"][0] != values[0]:
        return np.concatenate([before, runs])
    runs["first"][0] = before["first"][0]
    for total in ("readings", "above"):
        runs[total][0] += before[total][0]
    return runs


def _frozen(meter: str, runs: np.ndarray, rules: Cleaning) -> np.ndarray:
    runs = runs[runs["readings"] >= rules.frozen_readings]
    runs = runs[runs["last"] - runs["first"] > rules.frozen_s * 1e9]
    if meter == AGGREGATE:
        return runs[runs["power_w"] != 0]  # zeros have a rule of their own
    return runs[(runs["power_w"] > rules.frozen_plug_w) & (2 * runs["above"] > runs["readings"])]


def _within(time_ns: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """The rows inside any of the spans."""
    starts = time_ns.searchsorted(spans["first"])
    ends = time_ns.searchsorted(spans["last"], "right")
    inside = map(np.arange, starts[starts < ends], ends[starts < ends])
    return np.concatenate([np.empty(0, "int64"), *inside])
