"""Days of predictions over the truth, chosen without looking at how good they are."""

import base64
import zlib
from collections.abc import Sequence
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nilm_effects.report import figures
from nilm_effects.report.cells import case_name, date
from nilm_effects.signals.series import DAY_NS, Series, period_ns, read_series

MOST_POINTS = 2880  # in a day; a finer series is averaged
DAYS_IN_ALL = 500  # that a study's explorer holds, but at least one of each house and case
SHARES = (0.5, 1, 0.25, 0.75, 0)  # of the way up the days, by the appliance's energy
UNKNOWN = -(2**15)


def typical_day(predictions: Path) -> figures.Picture | None:
    series = read_series(predictions)
    if not (days := _days(series, 1)):
        return None
    lines = _lines(series, days[0])
    aggregate_w, truth_w = lines.pop("aggregate"), lines.pop("truth")
    hours = np.arange(len(truth_w)) * 24 / len(truth_w)
    predicted_w = {column.rpartition(".")[0]: values for column, values in lines.items()}
    caption = (
        f"House {series.about['house']} on {date(days[0] * DAY_NS)}, seed {_seed(series)}: the "
        "house with the median MAE, on its median test day by the appliance's energy among those "
        "when it ran."
    )
    drawing = figures.day(hours, aggregate_w, truth_w, predicted_w, series.about["simulated"])
    return figures.Picture("day", drawing, caption)


def explored(predictions: Sequence[Path]) -> list[dict[str, Any]]:
    """For the page's explorer. A day is deflated 16-bit watts: the aggregate, truth, each model."""
    found = []
    for series in map(read_series, predictions):
        about, days = series.about, {}
        for day in sorted(_days(series, max(DAYS_IN_ALL // len(predictions), 1))):
            lines = _lines(series, day)
            watts = np.clip(np.rint(list(lines.values())), UNKNOWN + 1, -UNKNOWN - 1)
            packed = zlib.compress(np.nan_to_num(watts, nan=UNKNOWN).astype("<i2").tobytes(), 9)
            days[date(day * DAY_NS)] = base64.b64encode(packed).decode()
        if days:
            models = [column.rpartition(".")[0] for column in list(lines)[2:]]
            case = case_name(about["appliance"], about["period_s"])
            found.append({"house": about["house"], "case": case, "models": models, "days": days})
    return found


def _days(series: Series, count: int) -> list[int]:
    if not len(series.time_ns) or period_ns(series.about["period_s"]) > DAY_NS / 4:
        return []
    truth_w = pd.Series(series.power_w["truth"])
    days = truth_w.groupby(series.time_ns // DAY_NS).agg(["sum", "max", "size"])
    for wanted in (
        days["max"] > series.about["threshold_w"],
        days["size"] > days["size"].max() / 2,
    ):
        days = days[wanted[days.index]] if wanted[days.index].any() else days
    order = days["sum"].sort_values(kind="stable").index
    places = (min(int(share * len(order)), len(order) - 1) for share in SHARES[:count])
    return list(dict.fromkeys(int(order[place]) for place in places))


def _seed(series: Series) -> int:
    return int(series.about["fits"][0]["seed"])


def _lines(series: Series, day: int) -> dict[str, np.ndarray]:
    """Evenly over the day, with NaN where there is no row."""
    bins = max(DAY_NS // period_ns(series.about["period_s"]), 1)
    points = bins // ceil(bins / MOST_POINTS)
    rows = slice(*series.time_ns.searchsorted([day * DAY_NS, (day + 1) * DAY_NS]))
    places = series.time_ns[rows] % DAY_NS * points // DAY_NS
    counts = np.bincount(places, minlength=points).astype(float)
    counts[counts == 0] = np.nan
    fits = [fit["column"] for fit in series.about["fits"] if fit["seed"] == _seed(series)]
    return {
        column: np.bincount(places, series.power_w[column][rows], points) / counts
        for column in ("aggregate", "truth", *fits)
    }
