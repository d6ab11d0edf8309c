"""Reads an experiment's predictions, with each factor's levels on the same rows and truth."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from nilm_effects.preprocessing.common_grid import common_period_ns, on_common_grid
from nilm_effects.preprocessing.metadata import PredictionMetadata, VariantMetadata, identify
from nilm_effects.preprocessing.predictions import (
    Predictions,
    read_prediction_metadata,
    read_predictions,
)
from nilm_effects.preprocessing.series import Series
from nilm_effects.preprocessing.usable import find_house_rule
from nilm_effects.registry.factors import CONTROL, Factor

BIN = "bin"


class HousePredictions(NamedTuple):
    """The predictions for one house in one case."""

    unchanged: Path
    by_factor: dict[str, list[Path]]


def identify_variant(metadata: PredictionMetadata) -> dict[str, Any]:
    """Return the columns that name these predictions in an experiment's tables."""
    variant = metadata.get("variant")
    if not variant:
        return identify(metadata) | {"factor": None, "level": None}
    return identify(metadata) | {key: dict(variant)[key] for key in ("period_s", "factor", "level")}


def with_numeric_levels(table: pd.DataFrame) -> pd.DataFrame:
    """Make negative levels numbers, because text that starts with a minus is written quoted."""
    if "level" not in table:
        return table
    levels = [float(level) if str(level).startswith("-") else level for level in table.level]
    return table.assign(level=pd.Series(levels, table.index, object))


def group_by_house(paths: list[Path]) -> list[HousePredictions]:
    """Return the files of each house and case. In `paths`, a house comes before its levels."""
    groups: list[HousePredictions] = []
    for path in paths:
        if variant := read_prediction_metadata(path).get("variant"):
            groups[-1].by_factor[variant["factor"]].append(path)
        else:
            groups.append(HousePredictions(path, defaultdict(list)))
    return groups


def read_levels(
    files: HousePredictions, name: str, factor: Factor, thresholds_w: Mapping[str, float]
) -> list[Predictions]:
    """Return the levels of one factor in one house, and its control if it has one.

    If the factor changes the test rows, only the rows that all levels have are kept, on their
    coarsest common grid. The control is then the unchanged house on those rows.
    """
    levels = list(map(read_predictions, files.by_factor[name]))
    usable = [level for level in levels if not level.metadata["left_out"]]
    if not (factor.changes_test_rows and usable):
        return levels
    control = read_predictions(files.unchanged)
    control.metadata["variant"] = VariantMetadata(
        factor=name, level=CONTROL, partner=0, donor=None, period_s=control.metadata["period_s"]
    )
    left_out = [level for level in levels if level.metadata["left_out"]]
    return [*_align([control, *usable], thresholds_w), *left_out]


def _align(group: list[Predictions], thresholds_w: Mapping[str, float]) -> Iterator[Predictions]:
    """Yield the predictions on their common grid, with the truth of the first."""
    step_ns = min(common_period_ns(level.metadata["period_s"] for level in group), 2**62)
    numbered = [
        Series(level.time_ns, level.power_w | {BIN: level.time_ns // step_ns}, level.metadata)
        for level in group
    ]
    common = list(on_common_grid(numbered, step_ns))
    for level, power_w in zip(group, common, strict=True):
        metadata, period_s = level.metadata, step_ns / 1e9
        if not power_w:
            metadata["left_out"] = f"its levels share no whole test bin of {period_s:g} s"
            yield level
            continue
        rule = find_house_rule(
            metadata, metadata["appliance"], period_s, thresholds_w=dict(thresholds_w)
        )
        metadata["period_s"], metadata["threshold_w"] = period_s, rule.threshold_w
        time_ns = power_w.pop(BIN).astype("int64") * step_ns
        yield Predictions(time_ns, power_w | {"truth": common[0]["truth"]}, metadata)
