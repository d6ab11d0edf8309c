"""A study's answer in plain sentences: what is supported, what is not, and what it cannot tell."""

import re
from typing import Any

import pandas as pd

from nilm_effects.analysis.scores import CASE
from nilm_effects.names import counted
from nilm_effects.report.cells import MINUS, about, case_name, interval, p_is, percent, text, words
from nilm_effects.report.results import Results

MOST = 8  # sentences of one kind; the tables have the rest
WITH_USE_FIXED = {
    "survives": "and this survives holding use fixed",
    "shrinks": "and this survives holding use fixed, but shrinks",
    "reverses": "but this reverses once use is held fixed",
    "vanishes": "but this vanishes once use is held fixed",
    "unclear": "but the study cannot tell whether this survives holding use fixed",
}
UNDER_THE_OTHER = {
    "holds": "It also holds under",
    "fails": "It does not hold under",
    "unclear": "The study cannot tell whether it holds under",
}


def headlines(results: Results) -> dict[str, list[str]]:
    """Sentences under their headings."""
    found = results.leading
    if not found.p.count():
        why = [*caveats(results), *_untested(found[found.effect_pct.notna()], results)]
        return {"Nothing could be tested": _capped(why)}
    of = dict(list(found.groupby("verdict"))).get
    empty, cases = found[:0], len(results.tables["diagnostics"])
    supported = [
        _finding(row, results) for row in of("finding", empty).sort_values("p").itertuples()
    ]
    nothing = (
        f"No characteristic is shown to go with the {results.response}, once all "
        f"{counted(results.findings.p.count(), 'test')} of the study are allowed for."
    )
    sections = {
        "Supported": _capped(supported) or [nothing],
        "Not supported": [
            *_capped([_lead(row, results) for row in of("lead", empty).itertuples()]),
            *_capped([_ruled_out(*group, cases) for group in _by_term(of("ruled_out", empty))]),
            *_stepwise(results),
        ],
        "Too small a study to tell": _capped(
            [_undecided(*group, cases) for group in _by_term(of("undecided", empty))]
        ),
        "Not tested": _capped(_untested(of("untested", empty), results)),
        "Take care": _capped([*_no_skill(results), *_unscored(results), *_left_out(results)]),
    }
    return {heading: sentences for heading, sentences in sections.items() if sentences}


def answer(results: Results) -> list[str]:
    """The few sentences of the page's first screen."""
    said = headlines(results)
    if "Supported" in said:
        count = int((results.leading.verdict == "finding").sum())
        first = said["Supported"][:2] + [f"In all, {count} effects are supported."] * (count > 2)
        first += said.get("Too small a study to tell", [])[: 0 if count else 1]
    elif results.homes.columns.empty:
        first = ["No characteristic of the homes was given, so none could be tested."]
    else:
        first = [f"Nothing could be tested. {' '.join(said['Nothing could be tested'][:1])}"]
    left_out = len(results.run.left_out) if results.run else 0
    absent = [f"There is no score for {left_out} of the houses' cases, each for a reason below."]
    return [*first, *_accuracy(results), *absent * bool(left_out)]


def _accuracy(results: Results) -> list[str]:
    skill = results.tables["skill"].dropna(subset="skill")
    if skill.empty:
        return []
    best = skill.groupby("model").skill.median().idxmax()
    if skill.skill[skill.model == best].median() <= 0:
        return ["No model is better than always saying zero, at the median of houses and cases."]
    low, middle, high = (
        f"{share:.0%}".replace("-", MINUS)
        for share in skill.skill[skill.model == best].quantile([0, 0.5, 1])
    )
    spread = f" at the median, and from {low} to {high} by house and case" * (low != high)
    return [
        f"The most accurate model, {best}, removes {middle} of always saying zero's error{spread}."
    ]


def caveats(results: Results) -> list[str]:
    """Every case's notes, each sentence once, after the cases that it is about."""
    diagnostics, found = results.tables["diagnostics"], results.findings
    noted: dict[str, dict[tuple[str, float], None]] = {}
    for table, column in ((diagnostics, "note"), (found, "case_note")):
        for appliance, period_s, note in table[[*CASE, column]].dropna().itertuples(index=False):
            for sentence in filter(None, re.split(r"(?<=\.) (?!Add |Test )(?=[A-Z])", note)):
                noted.setdefault(sentence, {})[appliance, period_s] = None
    return _unscored(results) + [
        f"{_capital(_where(pd.DataFrame(list(cases), columns=CASE), len(diagnostics)))}: {sentence}"
        for sentence, cases in noted.items()
    ]


def _association(row: Any, results: Results) -> str:
    name, _, level = map(words, row.term.partition("="))
    subject = f"each unit of {name}"
    if level:
        subject = f"having {name} {level}, and not {words(row.reference)},"
    return (
        f"{subject} goes with {percent(row.effect_pct)} in the {results.response} of {row.model} "
        f"for the {case_name(row.appliance, row.period_s).lower()} "
        f"({row.houses} houses; 95% interval {interval(row.low_pct, row.high_pct)}; "
    )


def _finding(row: Any, results: Results) -> str:
    if row.use_fixed in WITH_USE_FIXED:
        figures = interval(row.low_use_fixed_pct, row.high_use_fixed_pct)
        if row.houses_use_fixed < row.houses:
            figures += f", in the {row.houses_use_fixed:.0f} houses whose use is known"
        held = f"{WITH_USE_FIXED[row.use_fixed]} ({percent(row.effect_use_fixed_pct)}, {figures})"
    else:
        known = results.scores.mean_power.notna().any()
        why = "these houses do not allow it" if known else "the scores have no mean power"
        held = f"but whether this survives holding use fixed is unknown, as {why}"
    found = f"{_association(row, results)}{p_is(row.p_study)} over the whole study), {held}."
    return " ".join(filter(None, [_capital(found), _under_the_other(row, results), text(row.note)]))


def _under_the_other(row: Any, results: Results) -> str:
    if row.holds not in UNDER_THE_OTHER:
        return ""
    rows = results.rows("findings", row.appliance, row.period_s)
    other = rows[(rows.term == row.term) & (rows.model == row.other_model)].iloc[0]
    figures = f" ({percent(other.effect_pct)}, {interval(other.low_pct, other.high_pct)})"
    return f"{UNDER_THE_OTHER[row.holds]} {row.other_model}{figures * pd.notna(other.p)}."


def _lead(row: Any, results: Results) -> str:
    return (
        f"Only a lead: {_association(row, results)}"
        f"{p_is(row.p_adjusted)} within its case), but {p_is(row.p_study)} over the whole study. "
        + _under_the_other(row, results)
    ).strip()


def _ruled_out(term: str, rows: pd.DataFrame, cases: int) -> str:
    return (
        f"{_capital(words(term))}, {_where(rows, cases)}: no effect is found, and "
        f"one as large as {percent(max(rows.target_pct, key=abs))}{_per_unit(term)} is ruled out."
    )


def _undecided(term: str, rows: pd.DataFrame, cases: int) -> str:
    typical = rows.sort_values("houses_needed").iloc[(len(rows) - 1) // 2]
    where = f"{_capital(words(term))}, {_where(rows, cases)}: {'typically, ' * (len(rows) > 1)}"
    if typical.houses_needed <= typical.houses:
        return (
            f"{where}an effect of {percent(typical.target_pct)}{_per_unit(term)} is neither shown "
            f"nor ruled out (95% interval {interval(typical.low_pct, typical.high_pct)})."
        )
    reach = f"could detect only {percent(typical.detectable_pct)} or more"
    if not typical.detectable_pct < 900:
        reach = "could not detect even a tenfold change"
    return (
        f"{where}{counted(typical.houses, 'house')} {reach}{_per_unit(term)}. Detecting "
        f"{percent(typical.target_pct)} would take {about(typical.houses_needed)} homes."
    )


def _stepwise(results: Results) -> list[str]:
    kept = (
        results.tables["effects"]
        .astype({"model": object})
        .merge(results.findings, on=[*CASE, "model", "term"])
    )
    supported = int((kept.verdict == "finding").sum())
    if supported == len(kept):
        return []
    return [
        f"The paper's stepwise method keeps {counted(len(kept), 'term')}, of which "
        f"{supported or 'none'} {'are' if supported > 1 else 'is'} supported over the whole study."
    ]


def _untested(found: pd.DataFrame, results: Results) -> list[str]:
    cases = len(results.tables["diagnostics"])
    return [
        f"{_capital(words(term))}, {_where(rows, cases)}. {note}"
        for (term, note), rows in found.groupby(["term", "note"], sort=False)
    ]


def _unscored(results: Results) -> list[str]:
    counts = results.scores.groupby([*CASE, "model"], sort=False).mae.count()
    return [
        f"{case_name(*case)} has no score from {' or '.join(empty.index.unique('model'))}."
        for case, empty in counts[counts == 0].groupby(CASE, sort=False)
    ]


def _left_out(results: Results) -> list[str]:
    cases, scored = results.findings.drop_duplicates(CASE), results.tables["models"]
    both = cases.merge(scored, on=[*CASE, "model"], suffixes=("", "_scored"))
    return [
        f"{case_name(row.appliance, row.period_s)} rests on {row.houses} of its "
        f"{row.houses_scored} houses. {text(row.case_note)}"
        for row in both[both.houses < both.houses_scored].itertuples()
    ]


def _no_skill(results: Results) -> list[str]:
    selection = results.tables["selection"]
    skill = results.tables["skill"].merge(selection[selection.analysed], on=[*CASE, "model"])
    return [
        f"In {rows.no_skill.sum()} of {len(rows)} scores, {model or 'the selected model'} is no "
        "better than always saying zero. There, the error measures use and not difficulty."
        for model, rows in skill.groupby(skill.model.where(~skill.selected, ""))
        if rows.no_skill.any()
    ]


def _by_term(rows: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    return list(rows.groupby("term", sort=False))


def _where(rows: pd.DataFrame, cases: int) -> str:
    if len(rows) == cases > 1:
        return f"in all {cases} cases"
    if len(rows) > 3:
        return f"in {len(rows)} of {cases} cases"
    named = (case_name(*case).lower() for case in rows[CASE].itertuples(index=False))
    return f"for the {' and the '.join(named)}"


def _per_unit(term: str) -> str:
    return "" if "=" in term else " per unit"


def _capital(sentence: str) -> str:
    return sentence[:1].upper() + sentence[1:]


def _capped(sentences: list[str]) -> list[str]:
    more = len(sentences) - MOST
    return (
        [*sentences[:MOST], f"The tables have {more} more like these."] if more > 1 else sentences
    )
