"""The tables and pictures behind the headlines."""

from typing import Any

import pandas as pd

from nilm_effects.analysis.scores import CASE
from nilm_effects.report import figures
from nilm_effects.report.cells import (
    UNKNOWN,
    Table,
    about,
    case_name,
    interval,
    number,
    p_value,
    percent,
    text,
    words,
)
from nilm_effects.report.results import Results

CASES_IN_A_PICTURE = 12
TERMS_IN_A_PICTURE = 12
VERDICTS = {"finding": "supported", "lead": "a lead", "untested": "no interval"}


def effects(results: Results) -> list[figures.Picture]:
    found = results.findings[results.findings.p.notna()]
    several = results.findings.duplicated([*CASE, "term"]).any()
    found = found.assign(
        case=[
            case_name(row.appliance, row.period_s) + f", {row.model}" * int(several)
            for row in found.itertuples()
        ],
        term=found.term.map(words),
    )
    sheets = [
        pd.factorize(found.case)[0] // CASES_IN_A_PICTURE,
        pd.factorize(found.term)[0] // TERMS_IN_A_PICTURE,
    ]
    caption = (
        f"The change in the {results.response} per unit of each term, with its 95% interval. Each "
        "panel has its own scale, and grey spans the effects that would be too small to matter."
    )
    return [
        figures.Picture("effects", figures.intervals(rows, results.simulated), caption)
        for _, rows in found.groupby(sheets)
    ]


def case(results: Results, appliance: str, period_s: float) -> dict[str, Any]:
    found, comparisons, models, skill = (
        results.rows(table, appliance, period_s)
        for table in ("findings", "comparisons", "models", "skill")
    )
    shown = found[found.effect_pct.notna() | found.p.notna()]
    noted = found[found.note.map(text) != ""].drop_duplicates(["term", "note"])
    noted = noted.groupby("note", sort=False).term
    notes = [f"{', '.join(map(words, terms)).capitalize()}. {note}" for note, terms in noted]
    return {
        "findings": [_findings(rows, results) for _, rows in shown.groupby("model", sort=False)],
        "notes": [*notes, *filter(None, found.case_note[:1].map(text))],
        "planning": _planning(results.rows("planning", appliance, period_s)),
        "comparisons": _comparisons(comparisons),
        "models": _models(models, skill),
        "skill": _skill(skill),
    }


def periods(results: Results) -> Table | str | None:
    """A sentence where there are periods that cannot be compared."""
    compared = results.tables["periods"]
    if len(compared):
        rows = [
            [
                f"{words(row.appliance).capitalize()}, {row.model}",
                f"{row.period_s:g} s against {row.other_period_s:g} s",
                f"{row.common_period_s:g} s" if pd.notna(row.common_period_s) else UNKNOWN,
                *_pair(row),
            ]
            for row in compared.itertuples()
        ]
        caption = "Periods house by house, with every prediction averaged onto one grid. " + PAIRED
        return Table(caption, ["Model", "Periods", "Grid", *PAIR], rows, labels=2)
    if not results.tables["diagnostics"].appliance.duplicated().any():
        return None
    return (
        "The periods are not compared, as the scores have no MAE on a grid that they share. Do not "
        "compare their plain MAE: it falls as bins get longer, even for one fixed prediction."
    )


def _findings(found: pd.DataFrame, results: Results) -> Table:
    header = ["Term", "Verdict", "Per unit", "95% interval", "p in the case", "p in the study"]
    rows = [
        [
            words(row.term),
            VERDICTS.get(row.verdict, words(row.verdict)),
            percent(row.effect_pct),
            interval(row.low_pct, row.high_pct),
            *map(p_value, (row.p_adjusted, row.p_study)),
        ]
        for row in found.itertuples()
    ]
    if found.effect_use_fixed_pct.notna().any():
        header += ["Use held fixed", "95% interval"]
        for cells, row in zip(rows, found.itertuples(), strict=True):
            held = interval(row.low_use_fixed_pct, row.high_use_fixed_pct)
            cells += [percent(row.effect_use_fixed_pct), held]
    first = found.iloc[0]
    caption = (
        f"The {results.response} of {first.model} in {first.houses} houses, on all terms at once. "
        "Each interval is for its term alone; the p-values allow for the other tests"
    )
    return Table(caption, header, rows, labels=2, name=f"findings {first.model}")


def _planning(planning: pd.DataFrame) -> Table | None:
    rows = [
        [
            words(row.term),
            row.model,
            *map(percent, (row.detectable_pct, row.target_pct)),
            about(row.houses_needed),
        ]
        for row in planning.itertuples()
    ]
    caption = "To be supported over the whole study 4 times in 5, in homes like these"
    header = ["Least detectable, per unit", "Effect that matters", "Homes to detect it"]
    return (
        Table(caption, ["Term", "Model", *header], rows, labels=2, name="planning")
        if rows
        else None
    )


PAIR = ["Lower, higher", "Difference (W)", "95% interval", "p, Holm"]
PAIRED = "A negative difference favours the first; an interval needs six houses"


def _pair(row: Any) -> list[str]:
    return [
        f"{row.wins}, {row.losses}",
        number(row.difference_w),
        interval(row.low_w, row.high_w, number),
        p_value(row.p_holm),
    ]


def _comparisons(pairs: pd.DataFrame) -> Table | None:
    if pairs.empty:
        return None
    rows = [[f"{row.model} against {row.other_model}", *_pair(row)] for row in pairs.itertuples()]
    friedman = pairs.friedman_p.iloc[0]
    overall = f" (Friedman's p for all: {p_value(friedman)})" if pd.notna(friedman) else ""
    caption = f"Models house by house, by Wilcoxon's test{overall}. {PAIRED}"
    return Table(caption, ["Models", *PAIR], rows)


def _models(models: pd.DataFrame, skill: pd.DataFrame) -> Table | None:
    header = ["Model", "Spread over houses (W)", "Spread over seeds (W)"]
    rows = [
        [row.model, number(row.house_spread_w), number(row.seed_spread_w)]
        for row in models.itertuples()
    ]
    caption = "Standard deviations of the MAE, which need two houses or two seeds"
    if len(skill):
        header += ["Median skill", "Houses with no skill"]
        for cells, row in zip(rows, models.itertuples(), strict=True):
            cells += [number(row.median_skill), number(row.no_skill_houses, 0)]
        caption += ". Skill is the share of always saying zero's error that a model removes"
    return Table(caption, header, rows)


def _skill(skill: pd.DataFrame) -> Table | None:
    if skill.empty:
        return None
    marked = skill.assign(
        cell=skill.skill.map(number) + skill.no_skill.map({True: " *", False: ""})
    )
    cells = marked.pivot(index="house", columns="model", values="cell").loc[skill.house.unique()]
    caption = "Skill by house. * has none; a dash is an appliance that was not used, or no score"
    return Table(caption, ["House", *cells], cells.fillna(UNKNOWN).reset_index().values.tolist())
