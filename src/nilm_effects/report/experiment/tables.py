"""An experiment's tables, as the report shows them."""

import pandas as pd

from nilm_effects.analysis.experiment.contrasts import CASE_AND_MODEL
from nilm_effects.analysis.experiment.tolerance import UNCHANGED
from nilm_effects.registry.factors import CONTROL
from nilm_effects.report.experiment.answers import name_change, ranked
from nilm_effects.report.formatting import (
    capitalised,
    case_name,
    count,
    fraction,
    p_value,
    percent,
    significant,
)
from nilm_effects.report.parts import (
    Column,
    ReportTable,
    effect_columns,
    number_column,
    text_column,
)
from nilm_effects.report.results import ExperimentResults


def with_names(results: ExperimentResults, rows: pd.DataFrame) -> pd.DataFrame:
    """Add the columns `case` and `change`, which name a row's case and model, and its level."""
    cases = [f"{case_name(row.appliance, row.period_s)}, {row.model}" for row in rows.itertuples()]
    return rows.assign(case=cases, change=_name_changes(results, rows))


def contrasts(results: ExperimentResults) -> ReportTable:
    rows = with_names(results, ranked(results.tables["contrasts"]))
    columns = [
        *_names(rows),
        *effect_columns(f"Change in {results.response}", rows),
        number_column("Adjusted p", rows.p_study, p_value),
        number_column("Houses", rows.houses, count),
        number_column("Worse", rows.houses_worse, count),
        text_column("Compared with", rows.compared_with),
    ]
    caption = (
        "The geometric mean effect over the houses. A control is the same house after the same "
        "processing, without the change. The intervals are not adjusted for multiple comparisons."
    )
    return ReportTable("contrasts", caption, columns)


def sufficiency(results: ExperimentResults) -> ReportTable:
    rows = with_names(results, results.tables["sufficiency"])
    columns = [
        text_column("Factor", [results.factors[name].title for name in rows.factor]),
        *_names(rows),
        number_column("Adequate in", rows.adequate_houses, count),
        number_column("Houses", rows.counted_houses, count),
        number_column("Lower bound", rows.adequate_low, fraction, "fraction"),
    ]
    caption = (
        "The houses in which each level is adequate, with an exact lower bound on the fraction of "
        "such homes. Each factor's last row is its easiest level, which the others are measured by."
    )
    return ReportTable("adequate levels", caption, columns)


def swaps(results: ExperimentResults) -> ReportTable:
    rows = results.tables["swaps"]
    columns = [
        text_column("House", rows.house),
        text_column("Case", map(case_name, rows.appliance, rows.period_s)),
        text_column("Model", rows.model),
        number_column("Its appliances", rows.appliance_pct, percent, "%"),
        number_column("Its unmetered load", rows.background_pct, percent, "%"),
    ]
    caption = "How much each part of a house changes the MAE, against the average house."
    return ReportTable("swaps", caption, columns)


def unchanged(results: ExperimentResults) -> ReportTable:
    scores = results.run.scores
    by_house = scores[scores.factor.isna()].groupby([*CASE_AND_MODEL, "house"], sort=False)
    rows = by_house[["mae", "mean_power", "constant_mae"]].mean().reset_index()
    columns = [
        text_column("House", rows.house),
        text_column("Case", map(case_name, rows.appliance, rows.period_s)),
        text_column("Model", rows.model),
        number_column("MAE (W)", rows.mae),
        number_column(
            "Best constant baseline (W)", rows[["mean_power", "constant_mae"]].min(axis=1)
        ),
    ]
    return ReportTable("unchanged houses", "The error in each unchanged house.", columns)


def by_house(results: ExperimentResults) -> ReportTable:
    rows = with_names(results, results.tables["house_contrasts"])
    effect = effect_columns(f"Change in {results.response}", rows)
    columns = [
        text_column("House", rows.house),
        *_names(rows),
        number_column("Without", rows.control_score, significant),
        number_column("With", rows.score, significant),
        *(effect if rows.low_pct.count() else effect[:1]),
    ]
    caption = f"The {results.response} of each house, without and with each change."
    return ReportTable("effects by house", caption, columns)


def left_out(results: ExperimentResults) -> ReportTable:
    rows = results.run.left_out
    columns = [
        text_column("House", rows.house),
        text_column("Case", map(case_name, rows.appliance, rows.period_s)),
        text_column("Change", _name_changes(results, rows)),
        text_column("Reason", rows.reason),
    ]
    return ReportTable("left out", "The houses, cases and levels that have no score.", columns)


def _names(rows: pd.DataFrame) -> list[Column]:
    return [text_column("Case and model", rows.case), text_column("Change", rows.change)]


def _name_changes(results: ExperimentResults, rows: pd.DataFrame) -> list[str]:
    def name(factor: object, level: str) -> str:
        if not isinstance(factor, str) or level == UNCHANGED:
            return "The unchanged house"
        if level == CONTROL:
            return f"{results.factors[factor].title}: the control"
        return capitalised(name_change(results, factor, level))

    return list(map(name, rows.factor, rows.level))
