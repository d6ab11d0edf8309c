"""Divides a house into training, validation and test rows, or says why it cannot be scored."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from nilm_effects.config.households import Split
from nilm_effects.names import AGGREGATE, find_meter
from nilm_effects.preprocessing import usable
from nilm_effects.preprocessing.rows import Rows, concatenate_rows
from nilm_effects.preprocessing.series import Series, period_ns, read_metadata, read_series

WHOLE_HOUSES_FROM = 4  # training houses; with fewer, validation is the end of each


class LeftOut(Exception):
    """An appliance that cannot be scored in a house. The message is the reason."""


@dataclass(frozen=True)
class DataSplit:
    train: Rows
    validation: Rows
    test: Rows
    houses: list[str]  # that training and validation are from

    def with_columns(self, index: Any) -> "DataSplit":
        """Return this split with only `appliance_w[:, index]` in each part."""
        parts = self.train, self.validation, self.test
        train, validation, test = (replace(r, appliance_w=r.appliance_w[:, index]) for r in parts)
        return DataSplit(train, validation, test, self.houses)


def coverage(series: Series, plan: Split) -> float:
    """Return the fraction of the study's time span in which the aggregate is known."""
    if not len(series.time_ns):
        return 0
    start, end = _span_ns(series, plan)
    first, last = series.time_ns.searchsorted([start, end])
    return float(
        np.clip((last - first) * period_ns(series.metadata["period_s"]) / max(end - start, 1), 0, 1)
    )


def read_split(
    path: Path, others: Sequence[Path], appliance: str, plan: Split, threshold_w: float
) -> DataSplit:
    """Return one appliance's split, or raise LeftOut. `others` are the houses to train on.

    No other appliance is read, so that none can affect this one's score.
    """
    series, meter = _read(path, appliance)
    if plan.split == "time":
        return split(series, meter, plan, threshold_w)
    test = _inside(series, series.power_w[meter], plan)
    _require_fair(series, meter, test, threshold_w)
    _require_test_rows(series, test, plan)
    houses = {}
    for other in others:
        with suppress(LeftOut):
            series, meter = _read(other, appliance)
            rows = _inside(series, series.power_w[meter], plan)
            _require_fair(series, meter, rows, threshold_w)
            if (hold_out_end(rows, plan)[0].appliance_w > threshold_w).any():
                houses[series.metadata["house"]] = rows
    if not houses:
        raise LeftOut(f"it is never on (above {threshold_w:g} W) in another house's training rows")
    if len(houses) < WHOLE_HOUSES_FROM:
        train, validation = zip(
            *(hold_out_end(rows, plan) for rows in houses.values()), strict=True
        )
    else:
        count = _share_of(len(houses), plan.validation_share)
        train, validation = tuple(houses.values())[:-count], tuple(houses.values())[-count:]
    return DataSplit(concatenate_rows(train), concatenate_rows(validation), test, list(houses))


def read_together(path: Path, meters: list[str], plan: Split) -> tuple[list[str], DataSplit]:
    """Return those of `meters` that vary in the training rows, and a split with their columns."""
    series = read_series(path, [AGGREGATE, *meters])
    parts = _in_time(series, np.stack([series.power_w[meter] for meter in meters], axis=1), plan)
    power_w = parts.train.appliance_w
    varies = np.fmax.reduce(power_w) > np.fmin.reduce(power_w)
    return np.compress(varies, meters).tolist(), parts.with_columns(varies)


def split(series: Series, meter: str, plan: Split, threshold_w: float) -> DataSplit:
    """Split one house in time, or raise LeftOut."""
    parts = _in_time(series, series.power_w[meter], plan)
    for rows in (parts.train, parts.test):
        _require_fair(series, meter, rows, threshold_w)
    _require_test_rows(series, parts.test, plan)
    if not (parts.train.appliance_w > threshold_w).any():
        raise LeftOut(f"it is never on (above {threshold_w:g} W) in the training rows")
    return parts


def _read(path: Path, appliance: str) -> tuple[Series, str]:
    metadata = read_metadata(path)
    if (meter := find_meter(appliance, metadata["meters"])) is None:
        raise LeftOut("the house does not meter it")
    if reason := metadata["unusable"] or usable.find_fault(metadata, meter):
        raise LeftOut(reason)
    if own_s := usable.too_slow_s(metadata, meter, metadata["period_s"]):
        raise LeftOut(f"its plug is read only every {own_s:g} s, so it needs a period that long")
    return read_series(path, [AGGREGATE, meter]), meter


def _require_fair(series: Series, meter: str, rows: Rows, threshold_w: float) -> None:
    is_on = rows.appliance_w > threshold_w
    if usable.is_known_mostly_while_on(series.metadata, meter, rows.known, is_on):
        raise LeftOut(usable.KNOWN_MOSTLY_WHILE_ON)


def _require_test_rows(series: Series, test: Rows, plan: Split) -> None:
    if not (hours := np.count_nonzero(test.known) * series.metadata["period_s"] / 3600):
        raise LeftOut("it has no test rows")
    if hours < plan.min_test_hours:
        raise LeftOut(
            f"it is too short to score, with {np.floor(100 * hours) / 100:g} hours of known test "
            f"rows where `min_test_hours` asks for {plan.min_test_hours:g}"
        )


def _span_ns(series: Series, plan: Split) -> tuple[int, int]:
    """Return the study's time span. A missing date is the house's own first or last one."""
    first, last = series.metadata["span_ns"]
    start = round(plan.start.timestamp()) * 10**9 if plan.start else first
    end = last + period_ns(series.metadata["period_s"])
    return start, round(plan.end.timestamp()) * 10**9 if plan.end else end


def _inside(series: Series, appliance_w: np.ndarray, plan: Split) -> Rows:
    first, last = series.time_ns.searchsorted(_span_ns(series, plan))
    if first >= last:
        raise LeftOut("it has no readings between the study's dates")
    bins = series.time_ns // period_ns(series.metadata["period_s"])
    return Rows(bins, series.power_w[AGGREGATE], appliance_w)[first:last]


def _in_time(series: Series, appliance_w: np.ndarray, plan: Split) -> DataSplit:
    rows, (start, end) = _inside(series, appliance_w, plan), _span_ns(series, plan)
    cut_ns = start + round((end - start) * plan.train_share)
    middle = rows.bins.searchsorted(-(-cut_ns // period_ns(series.metadata["period_s"])))
    return DataSplit(*hold_out_end(rows[:middle], plan), rows[middle:], [series.metadata["house"]])


def hold_out_end(rows: Rows, plan: Split) -> tuple[Rows, Rows]:
    """Return the rows for training, and the last ones for validation."""
    known = np.flatnonzero(rows.known)
    if len(known) < 2:
        raise LeftOut("it has no training rows")
    first = known[-_share_of(len(known), plan.validation_share)]
    return rows[:first], rows[first:]


def _share_of(count: int, share: float) -> int:
    """Return that fraction of `count`, but at least one and never all."""
    return min(max(1, round(count * share)), count - 1)
