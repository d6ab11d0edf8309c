"""Divides a house into training, validation and test rows, or says why it cannot be scored."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from nilm_effects.config.households import Split
from nilm_effects.names import AGGREGATE, find_meter, natural
from nilm_effects.preprocessing import usable
from nilm_effects.preprocessing.metadata import SeriesMetadata
from nilm_effects.preprocessing.rows import Rows, concatenate_rows
from nilm_effects.preprocessing.series import Series, period_ns

WHOLE_HOUSES_FROM = 4  # training houses; with fewer, validation is the end of each
DAY_S = 86_400
SHORTFALL = 0.05  # by which a house's training rows may be shorter than the days asked for


class LeftOut(Exception):
    """An appliance that cannot be scored in a house. The message is the reason."""


class NeverOn(LeftOut):
    """An appliance that is never on in the training rows."""


@dataclass(frozen=True)
class TrainingData:
    train: Rows
    validation: Rows
    houses: list[str]  # that they are from

    def with_columns(self, index: Any) -> "TrainingData":
        """Return this data with only `appliance_w[:, index]` in each part."""
        parts = self.train, self.validation
        train, validation = (replace(r, appliance_w=r.appliance_w[:, index]) for r in parts)
        return TrainingData(train, validation, self.houses)


@dataclass(frozen=True)
class DataSplit(TrainingData):
    test: Rows


def coverage(series: Series, plan: Split) -> float:
    """Return the fraction of the study's time span in which the aggregate is known."""
    if not len(series.time_ns):
        return 0
    start, end = _span_ns(series, plan)
    first, last = series.time_ns.searchsorted([start, end])
    return float(
        np.clip((last - first) * period_ns(series.metadata["period_s"]) / max(end - start, 1), 0, 1)
    )


def find_usable_meter(metadata: SeriesMetadata, appliance: str) -> str:
    """Return the house's own name for an appliance, or raise LeftOut if its plug is of no use."""
    if (meter := find_meter(appliance, metadata["meters"])) is None:
        raise LeftOut("the house does not meter it")
    if reason := metadata["unusable"] or usable.find_fault(metadata, meter):
        raise LeftOut(reason)
    if own_s := usable.too_slow_s(metadata, meter, metadata["period_s"]):
        raise LeftOut(f"its plug is read only every {own_s:g} s, so it needs a period that long")
    return meter


def split(series: Series, meter: str, plan: Split, threshold_w: float) -> DataSplit:
    """Split one house in time, or raise LeftOut."""
    test = take_test_rows(series, meter, plan, threshold_w)
    return DataSplit(**vars(take_training_rows(series, meter, plan, threshold_w)), test=test)


def find_rows(series: Series, plan: Split) -> tuple[int, int, int]:
    """Return the first row of the study's time span, the first after `train_share`, and the end."""
    start_ns, end_ns = _span_ns(series, plan)
    cut_ns = start_ns + round((end_ns - start_ns) * plan.train_share)
    first, cut, end = series.time_ns.searchsorted([start_ns, cut_ns, end_ns]).tolist()
    if first >= end:
        raise LeftOut("it has no readings between the study's dates")
    return first, cut, end


def take_test_rows(series: Series, meter: str, plan: Split, threshold_w: float) -> Rows:
    """Return a house's test rows, or raise LeftOut. All rows of an unseen house are test rows."""
    first, cut, end = find_rows(series, plan)
    test = _as_rows(series, series.power_w[meter])[cut if plan.split == "time" else first : end]
    _require_fair(series, meter, test, threshold_w)
    _require_test_rows(series.metadata["period_s"], test, plan)
    return test


def take_first_days(test: Rows, days: float, period_s: float, plan: Split) -> Rows:
    """Return the days from a house's first known row on, if enough test rows come after them."""
    count = test.bins.searchsorted(test.bins[test.known][0] + days * DAY_S / period_s)
    _require_test_rows(period_s, test[count:], plan)
    if np.count_nonzero(test[:count].known) < 2:
        raise LeftOut(f"it has too few known rows in its first {days:g} days to fine-tune on")
    return test[:count]


def take_training_rows(
    series: Series, meter: str, plan: Split, threshold_w: float, days: float | None = None
) -> TrainingData:
    """Return the rows before a house's test rows, or only their last `days`, or raise LeftOut."""
    parts = _before_test_rows(series, series.power_w[meter], plan, days)
    _require_fair(series, meter, parts.train, threshold_w)
    if not (parts.train.appliance_w > threshold_w).any():
        raise NeverOn(f"it is never on (above {threshold_w:g} W) in the training rows")
    return parts


def take_together(
    series: Series, meters: list[str], plan: Split, days: float | None = None
) -> tuple[list[str], TrainingData]:
    """Return those of `meters` that vary in the training rows, and the rows with their columns."""
    plugs_w = np.stack([series.power_w[meter] for meter in meters], axis=1)
    parts = _before_test_rows(series, plugs_w, plan, days)
    power_w = parts.train.appliance_w
    varies = np.fmax.reduce(power_w) > np.fmin.reduce(power_w)
    return np.compress(varies, meters).tolist(), parts.with_columns(varies)


def pool_houses(
    houses: Iterable[tuple[Series, str, float]],
    plan: Split,
    days: float | None = None,
    count: int | None = None,
) -> TrainingData:
    """Join the houses that a model for unseen houses is trained on, or raise LeftOut.

    Each house comes with its meter and its threshold in watts, and is skipped if it is of no use.
    With `count`, only that many are taken. With `days`, only the last days of each are taken.
    """

    def take_usable() -> Iterable[tuple[str, Rows]]:
        for series, meter, threshold_w in houses:
            with suppress(LeftOut):
                first, _, end = find_rows(series, plan)
                rows = _as_rows(series, series.power_w[meter])[first:end]
                rows = _last_days(rows, days, series.metadata["period_s"])
                _require_fair(series, meter, rows, threshold_w)
                if (hold_out_end(rows, plan)[0].appliance_w > threshold_w).any():
                    yield series.metadata["house"], rows

    found = dict(sorted(islice(take_usable(), count), key=lambda house: natural(house[0])))
    if not found:
        raise NeverOn("it is never on (above its threshold) in another house's training rows")
    if count and len(found) < count:
        raise LeftOut(f"only {len(found)} other houses can be trained on")
    if len(found) < WHOLE_HOUSES_FROM:
        train, validation = zip(*(hold_out_end(rows, plan) for rows in found.values()), strict=True)
    else:
        held_out = _share_of(len(found), plan.validation_share)
        train, validation = tuple(found.values())[:-held_out], tuple(found.values())[-held_out:]
    return TrainingData(concatenate_rows(train), concatenate_rows(validation), list(found))


def _require_fair(series: Series, meter: str, rows: Rows, threshold_w: float) -> None:
    is_on = rows.appliance_w > threshold_w
    if usable.is_known_mostly_while_on(series.metadata, meter, rows.known, is_on):
        raise LeftOut(usable.KNOWN_MOSTLY_WHILE_ON)


def _require_test_rows(period_s: float, test: Rows, plan: Split) -> None:
    if not (hours := np.count_nonzero(test.known) * period_s / 3600):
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


def _as_rows(series: Series, appliance_w: np.ndarray) -> Rows:
    bins = series.time_ns // period_ns(series.metadata["period_s"])
    return Rows(bins, series.power_w[AGGREGATE], appliance_w)


def _before_test_rows(
    series: Series, appliance_w: np.ndarray, plan: Split, days: float | None
) -> TrainingData:
    (first, cut, _), period_s = find_rows(series, plan), series.metadata["period_s"]
    rows = _as_rows(series, appliance_w)[first:cut]
    if days and len(rows.bins):
        recorded = (np.ptp(rows.bins) + 1) * period_s / DAY_S
        if recorded < (1 - SHORTFALL) * days:
            raise LeftOut(f"it has only {recorded:.1f} days before the test rows")
    parts = hold_out_end(_last_days(rows, days, period_s), plan)
    return TrainingData(*parts, [series.metadata["house"]])


def _last_days(rows: Rows, days: float | None, period_s: float) -> Rows:
    if not days or not len(rows.bins):
        return rows
    return rows[rows.bins.searchsorted(rows.bins[-1] + 1 - days * DAY_S / period_s) :]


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
