"""This stage scores an experiment's predictions, and writes `scores.csv` and `left_out.csv`."""

from pathlib import Path
from typing import Any

import pandas as pd

from nilm_effects.io.frames import write_csv
from nilm_effects.preprocessing.metadata import PredictionMetadata
from nilm_effects.preprocessing.predictions import list_predictions, read_prediction_metadata
from nilm_effects.preprocessing.series import period_ns
from nilm_effects.registry.factors import CONTROL, Factor
from nilm_effects.studies.experiment.levels import (
    group_by_house,
    identify_variant,
    read_levels,
    with_numeric_levels,
)
from nilm_effects.studies.households.score import Durations, score_files, score_periods

NAMES = ["house", "appliance", "period_s", "factor", "level"]


def run(
    factors: dict[str, Factor],
    thresholds_w: dict[str, float],
    durations_s: Durations,
    predictions: Path,
    series: list[Path],
    scores: Path,
    left_out: Path,
) -> None:
    houses = group_by_house(list_predictions(predictions))
    unchanged, _ = score_files([house.unchanged for house in houses], durations_s, series)
    rows, reasons, label = [], [], {}
    for house in houses:
        metadata = read_prediction_metadata(house.unchanged)
        if metadata["simulated"]:
            label["simulated"] = True
        if metadata["left_out"]:  # then its levels have nothing to be compared with
            reasons.append(identify_variant(metadata) | {"reason": metadata["left_out"]})
            continue
        rows += [row | _describe(metadata, None) for row in unchanged[house.unchanged]]
        for name, factor in factors.items():
            for level in read_levels(house, name, factor, thresholds_w):
                if reason := level.metadata["left_out"]:
                    reasons.append(identify_variant(level.metadata) | {"reason": reason})
                    continue
                step_ns = period_ns(level.metadata["period_s"])
                (scored,) = score_periods([level], step_ns, durations_s)
                rows += [row | _describe(level.metadata, factor) for row in scored]

    table = pd.DataFrame(rows).drop(columns=list(label))
    for found, path in (
        (table[[*NAMES, *table.columns.drop(NAMES)]], scores),
        (pd.DataFrame(reasons, columns=[*NAMES, "reason"]), left_out),
    ):
        write_csv(with_numeric_levels(found).assign(**label), path)


def _describe(metadata: PredictionMetadata, factor: Factor | None) -> dict[str, Any]:
    """Return the columns that an experiment adds to a row of scores."""
    which, variant = identify_variant(metadata), metadata.get("variant")
    return which | {
        "donor": variant["donor"] if variant else None,
        "fold": metadata.get("fold"),
        "simulated_load": bool(factor and factor.adds_simulated_load and which["level"] != CONTROL),
    }
