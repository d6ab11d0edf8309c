"""A day of predictions over the truth, chosen without looking at how good they are."""

from pathlib import Path

import numpy as np
import pandas as pd

from nilm_effects.report import figures
from nilm_effects.report.cells import date
from nilm_effects.signals.series import period_ns, read_series

DAY_NS = 86_400 * 10**9


def typical_day(predictions: Path) -> figures.Picture | None:
    series = read_series(predictions)
    step_ns, truth_w = period_ns(series.about["period_s"]), series.power_w["truth"]
    if step_ns > DAY_NS / 4:
        return None
    days = pd.Series(truth_w).groupby(series.time_ns // DAY_NS).agg(["sum", "max", "size"])
    for wanted in (
        days["max"] > series.about["threshold_w"],
        days["size"] > days["size"].max() / 2,
    ):
        days = days[wanted[days.index]] if wanted[days.index].any() else days
    day = days["sum"].sort_values(kind="stable").index[len(days) // 2]

    rows = np.flatnonzero(series.time_ns // DAY_NS == day)
    gaps = np.flatnonzero(np.diff(series.time_ns[rows]) > step_ns) + 1

    def line(values: np.ndarray) -> np.ndarray:
        return np.insert(values[rows].astype(float), gaps, np.nan)

    seed = series.about["fits"][0]["seed"]
    address = figures.day(
        line(series.time_ns % DAY_NS / 3.6e12),
        line(series.power_w["aggregate"]),
        line(truth_w),
        {
            f["model"]: line(series.power_w[f["column"]])
            for f in series.about["fits"]
            if f["seed"] == seed
        },
        series.about["simulated"],
    )
    caption = (
        f"House {series.about['house']} on {date(day * DAY_NS)}, seed {seed}: the house with the "
        "median MAE, on its median test day by the appliance's energy among those when it ran."
    )
    return figures.Picture(address, caption)
