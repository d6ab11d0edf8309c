"""This stage compares each level of an experiment with the same house without the change."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nilm_effects import metrics
from nilm_effects.analysis.experiment.contrasts import (
    CONTRAST,
    FEWEST_HOUSES,
    contrast_houses,
    pair_scores,
)
from nilm_effects.analysis.experiment.one_house import estimate_interval
from nilm_effects.analysis.experiment.swaps import attribute_error
from nilm_effects.analysis.experiment.tolerance import find_adequate_levels
from nilm_effects.analysis.scores import write_tables
from nilm_effects.config.experiment import ExperimentAnalysis
from nilm_effects.io.frames import read_csv
from nilm_effects.preprocessing.predictions import (
    Predictions,
    list_predictions,
    read_prediction_metadata,
    read_predictions,
)
from nilm_effects.preprocessing.series import DAY_NS, period_ns
from nilm_effects.registry.factors import CONTROL, Factor, Level, Variant
from nilm_effects.studies.experiment.levels import (
    group_by_house,
    identify_variant,
    read_levels,
    with_numeric_levels,
)
from nilm_effects.studies.households.score import Durations, rule_of


def run(
    method: ExperimentAnalysis,
    factors: dict[str, Factor],
    vary: list[tuple[str, list[Level]]],
    thresholds_w: dict[str, float],
    durations_s: Durations,
    predictions: Path,
    scores: Path,
) -> None:
    scored = read_csv(scores)
    scored[metrics.RELATIVE_MAE] = scored.mae / scored.mean_power.where(scored.mean_power > 0)
    levels = {name: [Variant(name, level).level_text for level in own] for name, own in vary}
    pairs = pair_scores(scored, factors, levels, method.response)
    contrasts = contrast_houses(pairs, scored, factors, levels, method.response)

    few = pairs[pairs.groupby(CONTRAST).house.transform("size") < FEWEST_HOUSES]
    intervals = _estimate_intervals(few, predictions, factors, method, thresholds_w, durations_s)
    by_house = pairs.drop(columns=["fold", "log_ratio"]).join(
        pd.DataFrame(intervals, columns=["row", "low_pct", "high_pct"]).set_index("row")
    )
    tables = {
        "contrasts": contrasts,
        "house_contrasts": by_house,
        "sufficiency": find_adequate_levels(scored, factors, levels, method.criteria),
        "swaps": attribute_error(scored),
    }
    simulated = [name for name, factor in factors.items() if factor.adds_simulated_load]
    for name, table in tables.items():
        if "factor" in table:
            tables[name] = with_numeric_levels(table).assign(
                simulated_load=table.factor.isin(simulated)
            )
    write_tables(tables, scored, scores.parent)


def _estimate_intervals(
    pairs: pd.DataFrame,
    predictions: Path,
    factors: dict[str, Factor],
    method: ExperimentAnalysis,
    thresholds_w: dict[str, float],
    durations_s: Durations,
) -> Iterator[tuple[Any, float, float]]:
    """Yield the index of each of these pairs, and the interval of the effect in its own house."""
    for files in group_by_house(list_predictions(predictions)) if len(pairs) else ():
        own = read_prediction_metadata(files.unchanged)
        is_own = (pairs.house == own["house"]) & (pairs.appliance == own["appliance"])
        for name, rows in pairs[is_own & (pairs.period_s == own["period_s"])].groupby("factor"):
            by_level: dict[str, list[Predictions]] = {}
            for level in read_levels(files, name, factors[name], thresholds_w):
                if not level.metadata["left_out"]:
                    by_level.setdefault(identify_variant(level.metadata)["level"], []).append(level)
            control = by_level.get(CONTROL, [read_predictions(files.unchanged)])[0]
            for row in rows.itertuples():
                compared = [control, *by_level[row.level]]
                score = partial(_score_all, compared, row.model, method.response, durations_s)
                yield row.Index, *estimate_interval(score, control.time_ns // DAY_NS)


def _score_all(
    levels: list[Predictions], model: str, response: str, durations_s: Durations, kept: np.ndarray
) -> np.ndarray:
    """Return a model's score at each level on the rows that are `kept`, as a mean over seeds."""
    found = []
    for level in levels:
        metadata, power_w = level.metadata, {name: w[kept] for name, w in level.power_w.items()}
        bins = level.time_ns[kept] // period_ns(metadata["period_s"])
        rest = power_w["aggregate"], bins, metadata["period_s"], rule_of(metadata, durations_s)
        columns = [fit["column"] for fit in metadata["fits"] if fit["model"] == model]
        by_seed = [metrics.score(power_w["truth"], power_w[column], *rest) for column in columns]
        # A score that a later step works out is the MAE times a number that all levels share.
        found.append(np.mean([scores.get(response, scores["mae"]) for scores in by_seed]))
    return np.array(found)
