"""Days of predicted and measured power: typical ones, and those with the largest error."""

import base64
import zlib
from itertools import chain, takewhile
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nilm_effects.activations import find_activations, is_in_use
from nilm_effects.analysis.scores import cases
from nilm_effects.names import house_key
from nilm_effects.preprocessing.predictions import (
    Predictions,
    read_prediction_metadata,
    read_predictions,
)
from nilm_effects.preprocessing.series import DAY_NS, period_ns
from nilm_effects.preprocessing.usable import find_house_rule
from nilm_effects.report import figures
from nilm_effects.report.formatting import case_name, date
from nilm_effects.report.households.accuracy import where_tested
from nilm_effects.report.parts import Explorer, Part, Picture, Section
from nilm_effects.report.results import HouseholdsResults, TrainingResults

MOST_POINTS = 2880  # in a day; a finer series is averaged
# The explorer holds this many typical and worst days, and at least one per house and case.
DAYS_IN_ALL = 500
WORST_DAYS = 3  # of each model
QUANTILES = (0.5, 1, 0.25, 0.75, 0)  # of the appliance's daily energy
WHOLE_DAY = 0.98  # of its rows are known
UNKNOWN = -(2**15)


def section(results: HouseholdsResults, run: TrainingResults) -> Section | None:
    if not (entries := _explorer_entries(run)):
        return None
    paths = {
        (house_key(metadata["house"]), metadata["appliance"], metadata["period_s"]): path
        for path, metadata in zip(
            run.predictions, map(read_prediction_metadata, run.predictions), strict=True
        )
    }
    parts: list[Part] = [
        f"These are predictions {where_tested(results)}, from the first seed. The days are chosen "
        "by the appliance's measured energy, and the median day comes first. Whole days with a use "
        "are preferred. The button goes to the days on which the model has the most error. The "
        "study's predictions folder has every test row.",
        Explorer(entries),
    ]
    for case, mae in cases(results.scores):
        house = mae.mean(axis=1).sort_values(kind="stable").index[(len(mae) - 1) // 2]
        if picture := _typical_day(
            paths[house_key(house), case["appliance"], case["period_s"]], run
        ):
            parts.append(Section(f"{case_name(**case)}, all models", [picture], case_name(**case)))
    return Section("Example days", parts)


def _typical_day(predictions: Path, run: TrainingResults) -> Picture | None:
    series = read_predictions(predictions)
    if not (days := _choose_days(series, 1, run)[0]):
        return None
    lines = _lines(series, days[0])
    aggregate_w, truth_w = lines.pop("aggregate"), lines.pop("truth")
    hours = np.arange(len(truth_w)) * 24 / len(truth_w)
    predicted_w = {column.rpartition(".")[0]: values for column, values in lines.items()}
    caption = (
        f"House {series.metadata['house']} on {date(days[0] * DAY_NS)}. This house has the median "
        "MAE, averaged over the models."
    )
    drawing = figures.day(hours, aggregate_w, truth_w, predicted_w, series.metadata["simulated"])
    return Picture("day", drawing, caption)


def _explorer_entries(run: TrainingResults) -> list[dict[str, Any]]:
    """Return the explorer's data. A day is compressed 16-bit watts: aggregate, truth and models."""
    found = []
    for series in map(read_predictions, run.predictions):
        metadata, days = series.metadata, {}
        count = max(DAYS_IN_ALL // len(run.predictions), 1)
        chosen, is_ideal = _choose_days(series, count, run)
        worst = _find_worst_days(series, count) if chosen else []
        for day in dict.fromkeys(chain(chosen, *worst)):
            lines = _lines(series, day)
            watts = np.clip(np.rint(list(lines.values())), UNKNOWN + 1, -UNKNOWN - 1)
            packed = zlib.compress(np.nan_to_num(watts, nan=UNKNOWN).astype("<i2").tobytes(), 9)
            days[date(day * DAY_NS)] = base64.b64encode(packed).decode()
        if days:
            models = [column.rpartition(".")[0] for column in list(lines)[2:]]
            case = case_name(metadata["appliance"], metadata["period_s"])
            entry = {"house": metadata["house"], "case": case, "models": models, "days": days}
            dates = [[date(day * DAY_NS) for day in own] for own in worst]
            # The template sorts the keys of `days`, so their order is given too.
            found.append(entry | {"opens_well": is_ideal, "order": list(days), "worst": dates})
    return found


def _choose_days(series: Predictions, count: int, run: TrainingResults) -> tuple[list[int], bool]:
    """Return days since 1970, and whether they are whole ones on which the appliance was used."""
    metadata, step_ns = series.metadata, period_ns(series.metadata["period_s"])
    if not len(series.time_ns) or step_ns > DAY_NS / 4:
        return [], False
    settings = run.study.model_dump(include={"thresholds_w", "min_on_s", "min_off_s"})
    rule = find_house_rule(metadata, metadata["appliance"], metadata["period_s"], **settings)
    bins, truth_w = series.time_ns // step_ns, series.power_w["truth"]
    uses = find_activations(bins[truth_w > rule.threshold_w], metadata["period_s"], rule)
    rows = pd.DataFrame({"energy": truth_w, "in_use": is_in_use(bins, uses), "known": 1})
    days = rows.groupby(series.time_ns // DAY_NS).sum()
    is_used, is_whole = days.in_use > 0, days.known >= WHOLE_DAY * (DAY_NS // step_ns)
    is_long = days.known > days.known.max() / 2
    wanted = next(filter(any, (is_used & is_whole, is_used & is_long, is_used, is_long)))
    order = days.energy[wanted].sort_values(kind="stable").index
    places = (min(int(quantile * len(order)), len(order) - 1) for quantile in QUANTILES[:count])
    chosen = list(dict.fromkeys(int(order[place]) for place in places))
    return chosen, bool((is_used & is_whole).any())


def _find_worst_days(series: Predictions, count: int) -> list[list[int]]:
    """Return each model's days with the largest summed error, worst first.

    The models take turns to add a day, until there are `count` different ones.
    """
    truth_w, columns = series.power_w["truth"], _first_seed_columns(series)
    errors_w = pd.DataFrame({name: np.abs(series.power_w[name] - truth_w) for name in columns})
    by_day = errors_w.groupby(series.time_ns // DAY_NS).sum()
    ranked = [by_day[name].nlargest(WORST_DAYS).index.tolist() for name in columns]
    held = list(dict.fromkeys(chain(*zip(*ranked, strict=True))))[:count]
    return [list(takewhile(lambda day: day in held, own)) for own in ranked]


def _first_seed_columns(series: Predictions) -> list[str]:
    fits = series.metadata["fits"]
    return [fit["column"] for fit in fits if fit["seed"] == fits[0]["seed"]]


def _lines(series: Predictions, day: int) -> dict[str, np.ndarray]:
    """Return each column at even steps over one day, with NaN where there is no row."""
    bins = max(DAY_NS // period_ns(series.metadata["period_s"]), 1)
    points = bins // ceil(bins / MOST_POINTS)
    rows = slice(*series.time_ns.searchsorted([day * DAY_NS, (day + 1) * DAY_NS]))
    places = series.time_ns[rows] % DAY_NS * points // DAY_NS
    counts = np.bincount(places, minlength=points).astype(float)
    counts[counts == 0] = np.nan
    return {
        column: np.bincount(places, series.power_w[column][rows], points) / counts
        for column in ("aggregate", "truth", *_first_seed_columns(series))
    }
