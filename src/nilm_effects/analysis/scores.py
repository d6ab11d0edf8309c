"""Scores from any tool, and from them one MAE for each house and model."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from nilm_effects import names
from nilm_effects.errors import UserError
from nilm_effects.tables.frames import Sheet

CASE = ["appliance", "period_s"]
REQUIRED = ["house", *CASE, "model", "mae"]


def read_scores(path: Path) -> pd.DataFrame:
    """A row per house, case, model and seed. An empty `mae` is a score that is missing."""
    sheet = Sheet(path, REQUIRED)
    scores = sheet.numbers(["period_s", "mae"])
    sheet.refuse("period_s", ~(scores.period_s > 0), "is not a period. Give it in seconds.")
    sheet.refuse("mae", scores.mae < 0, "is negative, which an MAE cannot be. Correct it.")
    for column, spelt, key in (
        ("house", str, names.house_key),
        ("appliance", names.meter_name, names.key),
        ("model", names.fold, str),
    ):
        spellings = sheet.filled(column).map(spelt)
        scores[column] = spellings.groupby(spellings.map(key)).transform("first")
    scores["seed"] = sheet.text.get("seed", "")
    if "simulated" in sheet.text and (sheet.text.simulated.str.lower() == "true").any():
        scores["simulated"] = True

    scores = scores.drop_duplicates()
    if len(twice := scores[scores.duplicated(["house", *CASE, "model", "seed"])]):
        row = twice.iloc[0]
        raise UserError(
            f"{path}: house {row.house} has two different scores for {row.model} on "
            f"{row.appliance} at {row.period_s:g} s. Keep one, or number them in a `seed` column."
        )
    if scores.mae.isna().all():
        raise UserError(f"{path}: every `mae` is empty. Fill in the scores.")
    return scores


def cases(scores: pd.DataFrame) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Each case with its MAE by house (rows) and model (columns).

    Seeds are averaged here, before any test: the house is the unit.
    """
    for case, rows in scores.groupby(CASE, sort=False):
        mae = rows.groupby(["house", "model"]).mae.mean().unstack()
        if mae.notna().any(axis=None):
            mae = mae.loc[sorted(mae.index, key=names.natural)].dropna(axis=1, how="all")
            yield dict(zip(CASE, case, strict=True)), mae


def labelled(table: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """A table made from simulated scores says so in every row."""
    return table.assign(simulated=True) if "simulated" in scores else table


def houses_of(scores: pd.DataFrame) -> list[str]:
    return sorted(scores.house.unique(), key=names.natural)
