"""Data rules 7 and 8: one appliance's training, validation and test rows."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nilm_effects.config import Split
from nilm_effects.names import AGGREGATE, find_meter
from nilm_effects.signals.rows import Rows
from nilm_effects.signals.series import Series, period_ns, read_about, read_series


class LeftOut(Exception):
    """An appliance that cannot be scored in a house. The message is the reason."""


@dataclass(frozen=True)
class Parts:
    train: Rows
    validation: Rows
    test: Rows


def coverage(series: Series, plan: Split) -> float:
    """The share of the study's span in which the aggregate is known."""
    start, end = _span_ns(series, plan)
    first, last = series.time_ns.searchsorted([start, end])
    return float(
        np.clip((last - first) * period_ns(series.about["period_s"]) / max(end - start, 1), 0, 1)
    )


def _span_ns(series: Series, plan: Split) -> tuple[int, int]:
    """The study's span; where it gives no date, the house's first or last bin."""
    first, last = (
        int(series.time_ns[0]),
        int(series.time_ns[-1]) + period_ns(series.about["period_s"]),
    )
    start = round(plan.start.timestamp()) * 10**9 if plan.start else first
    end = round(plan.end.timestamp()) * 10**9 if plan.end else last
    return start, end


def read_parts(path: Path, appliance: str, plan: Split, threshold_w: float) -> Parts:
    """Reads no other appliance, so that none can affect this one's score (data rule 6)."""
    meter = find_meter(appliance, read_about(path)["meters"])
    if meter is None:
        raise LeftOut("the house does not meter it")
    return split(read_series(path, [AGGREGATE, meter]), meter, plan, threshold_w)


def split(series: Series, meter: str, plan: Split, threshold_w: float) -> Parts:
    step_ns = period_ns(series.about["period_s"])
    start, end = _span_ns(series, plan)
    cut = start + round((end - start) * plan.train_share)
    first, middle, last = series.time_ns.searchsorted([start, cut, end])
    if first >= last:
        raise LeftOut("it has no readings between the study's dates")
    rows = Rows(series.time_ns // step_ns, series.power_w[AGGREGATE], series.power_w[meter])
    before, test = rows[first:middle], rows[middle:last]

    known = np.flatnonzero(before.known)
    if len(known) < 2:
        raise LeftOut("it has no training rows")
    held_out = min(max(1, round(len(known) * plan.validation_share)), len(known) - 1)
    parts = Parts(before[: known[-held_out]], before[known[-held_out] :], test)
    if not (parts.train.appliance_w > threshold_w).any():
        raise LeftOut(f"it is never on (above {threshold_w:g} W) in the training rows")
    if not test.known.any():
        raise LeftOut("it has no test rows")
    return parts
