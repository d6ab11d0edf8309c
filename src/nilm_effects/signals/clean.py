"""Data rule 3: readings that measure nothing become unknown."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from nilm_effects.config import Cleaning
from nilm_effects.datasets import Readings
from nilm_effects.names import AGGREGATE, REACTIVE

RUN = np.dtype(
    [("power_w", "f4"), ("first", "i8"), ("last", "i8"), ("readings", "i8"), ("above", "i8")]
)
Removed = Counter[tuple[str, str]]  # readings by meter and rule


def clean(chunks: Iterable[Readings], rules: Cleaning, removed: Removed) -> Iterator[Readings]:
    """The chunks with NaN for what is unknown, counted into `removed`.

    `chunks` is read twice, in time order: a run is known to be frozen only well after its start.
    """
    frozen = _frozen_spans(chunks, rules)
    for chunk in chunks:
        time_ns, power_w = chunk.time_ns, _possible(chunk, rules, removed)
        stuck = _within(time_ns, frozen[AGGREGATE])
        for meter, values in power_w.items():
            _remove(values, stuck, removed, (meter, "frozen_aggregate"))
            if meter not in (AGGREGATE, REACTIVE):
                _remove(values, _within(time_ns, frozen[meter]), removed, (meter, "frozen_plug"))
        yield Readings(time_ns, power_w)


def _possible(chunk: Readings, rules: Cleaning, removed: Removed) -> dict[str, np.ndarray]:
    outage = (chunk.power_w[AGGREGATE] == 0) & rules.zero_aggregate_is_unknown
    power_w = {meter: values.copy() for meter, values in chunk.power_w.items()}
    for meter, values in power_w.items():
        removed[meter, "empty"] += int(np.count_nonzero(np.isnan(values)))
        _remove(values, np.abs(values) > rules.max_power_w, removed, (meter, "too_high"))
        _remove(values, outage, removed, (meter, "zero_aggregate"))
    return power_w


def _remove(values: np.ndarray, where: np.ndarray, removed: Removed, why: tuple[str, str]) -> None:
    if where.any():
        removed[why] += int(np.count_nonzero(~np.isnan(values[where])))
        values[where] = np.nan


def _frozen_spans(chunks: Iterable[Readings], rules: Cleaning) -> dict[str, np.ndarray]:
    """For each meter, the runs of one repeated value that count as frozen."""
    spans: dict[str, list[np.ndarray]] = {}
    open_run: dict[str, np.ndarray] = {}
    for chunk in chunks:
        power_w = _possible(chunk, rules, Counter())
        for meter, values in power_w.items():
            before = open_run.get(meter, np.empty(0, RUN))
            runs = _runs(chunk.time_ns, values, power_w[AGGREGATE], before)
            spans.setdefault(meter, []).append(_frozen(meter, runs[:-1], rules))
            open_run[meter] = runs[-1:].copy()
    return {
        meter: np.concatenate([*found, _frozen(meter, open_run[meter], rules)])
        for meter, found in spans.items()
    }


def _runs(
    time_ns: np.ndarray, values: np.ndarray, aggregate: np.ndarray, before: np.ndarray
) -> np.ndarray:
    """The runs of one value in a chunk, carrying on from the run `before` (if there is one)."""
    if not (known := ~np.isnan(values)).all():
        time_ns, values, aggregate = time_ns[known], values[known], aggregate[known]
    if not len(values):
        return before
    starts = np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
    ends = np.r_[starts[1:], len(values)]
    runs = np.empty(len(starts), RUN)
    runs["power_w"], runs["readings"] = values[starts], ends - starts
    runs["first"], runs["last"] = time_ns[starts], time_ns[ends - 1]
    runs["above"] = np.add.reduceat(values > aggregate, starts, dtype="int64")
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
    inside = np.zeros(len(time_ns), bool)
    starts, ends = (
        time_ns.searchsorted(spans["first"]),
        time_ns.searchsorted(spans["last"], "right"),
    )
    for start, end in zip(starts[starts < ends], ends[starts < ends], strict=True):
        inside[start:end] = True
    return inside
