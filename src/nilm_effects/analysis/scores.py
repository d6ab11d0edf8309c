"""Reads a table of scores from any tool, and averages it to one MAE per house and model."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from nilm_effects import names
from nilm_effects.analysis.signal_measures import MEASURES
from nilm_effects.errors import UserError, suggest
from nilm_effects.io.frames import Sheet, write_csv
from nilm_effects.metrics import RELATIVE_MAE

CASE = ["appliance", "period_s"]
REQUIRED = ["house", *CASE, "model", "mae"]
USE = ["mean_power", "activations"]
OPTIONAL = [*USE, "constant_mae", "mae_common", "common_period_s", *MEASURES]
MAX_HOUSES = 5000


def read_scores(path: Path, response: str = "mae") -> pd.DataFrame:
    """Read a table with a row per house, case, model and seed. An empty cell is a missing score.

    The result always has the `OPTIONAL` columns. Its column `value` holds the `response` score.
    """
    sheet = Sheet(path, REQUIRED, [*OPTIONAL, "seed", "split", response])
    given = [name for name in OPTIONAL if name in sheet.positions]
    scores = sheet.numbers(["period_s", "mae", *given]).reindex(
        columns=["period_s", "mae", *OPTIONAL]
    )
    sheet.refuse("period_s", ~(scores.period_s > 0), "is not a period. Give it in seconds.")
    for name in ("mae", "constant_mae", "mae_common"):
        sheet.refuse(name, scores[name] < 0, "is negative, which an MAE cannot be. Correct it.")
    for column, normalise, key in (
        ("house", str, names.house_key),
        ("appliance", names.meter_name, names.key),
        ("model", names.fold, str),
    ):
        spellings = sheet.filled(column).map(normalise)
        scores[column] = spellings.groupby(spellings.map(key)).transform("first")
    scores["seed"] = sheet.text.seed.map(names.house_key) if "seed" in sheet.text else ""
    scores["split"] = sheet.text.split.map(names.snake) if "split" in sheet.text else ""
    # The usage, the baseline and the measures are the same whichever model's row gives them.
    shared = [*USE, "constant_mae", *MEASURES]
    scores[shared] = scores[shared].fillna(
        scores.groupby(["house", *CASE])[shared].transform("mean")
    )
    scores["value"] = _response(sheet, scores, response)
    if "simulated" in sheet.text and (sheet.text.simulated.str.lower() == "true").any():
        scores["simulated"] = True

    scores = scores.drop_duplicates()
    if len(twice := scores[scores.duplicated(["house", *CASE, "model", "seed"])]):
        row = twice.iloc[0]
        raise UserError(
            f"{path}: house {row.house} has two different scores for {row.model} on "
            f"{row.appliance} at {row.period_s:g} s. Keep one, or number them in a `seed` column."
        )
    for name, values in (("mae", scores.mae), (response, scores.value)):
        if values.isna().all():
            raise UserError(f"{path}: every `{name}` is empty. Fill in the scores.")
    if (houses := scores.house.nunique()) > MAX_HOUSES:
        raise UserError(
            f"{path}: {houses} houses are over the limit of {MAX_HOUSES}. Take a sample."
        )
    return scores


def _response(sheet: Sheet, scores: pd.DataFrame, response: str) -> pd.Series:
    known = [
        name for name in sheet.positions if name not in ("house", *CASE, "model", "seed", "split")
    ]
    if response in known:
        return scores[response] if response in OPTIONAL else sheet.numbers([response])[response]
    if "mean_power" in known:
        if response == RELATIVE_MAE:
            return scores.mae / scores.mean_power.where(scores.mean_power > 0)
        known.append(RELATIVE_MAE)
    lacking = "mean_power" if response == RELATIVE_MAE else response
    raise UserError(
        f"{sheet.table.path}: the response needs a column of scores named '{lacking}'. "
        + suggest(response, known)
    )


def cases(scores: pd.DataFrame) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Yield each appliance and period, with its MAE by house (rows) and model (columns).

    The seeds are averaged before any test, because the house is the unit of analysis.
    """
    for case, rows in scores.groupby(CASE, sort=False):
        mae = rows.groupby(["house", "model"]).mae.mean().unstack()
        if mae.notna().any(axis=None):
            mae = mae.loc[sorted(mae.index, key=names.natural)].dropna(axis=1, how="all")
            yield dict(zip(CASE, case, strict=True)), mae


def labelled(table: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """Return the table, with a column `simulated` if the scores come from simulated homes."""
    return table.assign(simulated=True) if "simulated" in scores else table


def write_tables(tables: dict[str, pd.DataFrame], scores: pd.DataFrame, folder: Path) -> None:
    for name, table in tables.items():
        write_csv(labelled(table, scores), folder / f"{name}.csv")


def houses_of(scores: pd.DataFrame) -> list[str]:
    return sorted(scores.house.unique(), key=names.natural)
