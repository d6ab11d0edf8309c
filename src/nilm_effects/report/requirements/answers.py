"""A requirements study's answer in plain sentences. Each verdict comes with its count of houses."""

from collections import defaultdict
from math import floor
from operator import attrgetter
from typing import Any

import pandas as pd

from nilm_effects.analysis.requirements.axes import AXES, HOUSES, RATE, Axis
from nilm_effects.analysis.requirements.sufficiency import fewest_houses_for_a_verdict
from nilm_effects.names import counted, listed
from nilm_effects.report.formatting import capitalised, joined, label, rate, sampling, words
from nilm_effects.report.glossary import metric_in_full, model_in_full
from nilm_effects.report.parts import Answer
from nilm_effects.report.results import RequirementsResults

MOST_APPLIANCES = 4  # in the short answer
TASKS = {"auroc": "detect when an appliance is on", "mae_wh": "estimate an appliance's energy"}


def answer(results: RequirementsResults) -> Answer:
    answers = results.tables["requirements"]
    chosen = answers[answers.recommended & (answers.test_houses > 0)]
    rows, cautions = list(chosen[:MOST_APPLIANCES].itertuples()), _unanswered(results)
    if len(chosen) > len(rows):
        cautions.append(f"“The answer in full” has all {len(chosen)} appliances.")
    task = joined((TASKS[metric] for metric in chosen.metric.unique()), "or")
    models = joined(map(model_in_full, chosen.model.unique()))
    tested = f"The task was to {task} in houses that were not seen in training, using {models}."
    too_few = [_too_few(row, RATE, results) for row in rows]
    if not rows or all(too_few):
        why = too_few[0] if rows else "no house could be tested"
        sentence = f"The study cannot tell, because {why}."
        return Answer(sentence, [sentence, *([tested] if rows else [])], cautions)

    axes = [AXES[name] for name in AXES if chosen[f"{name}_answer"][: len(rows)].notna().any()]
    summary, sentences = (
        [_summarise_sweep(rows, axis, results, with_bound) for axis in axes]
        for with_bound in (False, True)
    )
    cautions += _compare_with_energy(rows, axes, answers)
    return Answer(
        " ".join([tested, _define_briefly(results, set(chosen.metric)), *summary]),
        [*sentences, tested],
        cautions,
    )


def answer_in_full(results: RequirementsResults) -> dict[str, list[str]]:
    """Return a paragraph for each appliance, under headings."""
    answers, blocks = results.tables["requirements"], results.tables["blocks"]
    answers = answers[answers.test_houses > 0]
    shown = answers[answers.recommended | (answers.metric == "mae_wh")]
    sections = {
        f"To {TASKS[metric]}": [_paragraph(row, results) for row in rows.itertuples()]
        for metric, rows in shown.groupby("metric")
    }
    noted = blocks[blocks.note.notna()].groupby(["appliance", "note"], sort=False)
    sections["Take care"] = [
        *_unanswered(results),
        *(f"{label(name)} in {listed(rows.house)}: {note}" for (name, note), rows in noted),
    ]
    return {heading: sentences for heading, sentences in sections.items() if sentences}


def _compare_with_energy(rows: list[Any], axes: list[Axis], answers: pd.DataFrame) -> list[str]:
    """Warn where a setting that is adequate for detection is not shown to be so for energy."""
    energy = answers[answers.metric == "mae_wh"].set_index(["appliance", "model"])
    warned = []
    for row in (row for row in rows if (row.appliance, row.model) in energy.index):
        for axis in (axis for axis in axes if getattr(row, f"{axis.name}_answer") == "enough"):
            own = energy.loc[row.appliance, row.model]
            gap = own[axis.column] - getattr(row, axis.column)
            needs_more = gap < 0 if axis.is_period else gap > 0
            if own[f"{axis.name}_answer"] != "enough" or needs_more:
                warned.append(f"the {axis.title} for the {words(row.appliance)}")
    if not warned:
        return []
    return [
        f"This answer is about detection. To estimate energy, {joined(warned)} may have to be "
        "higher. See “The answer in full”."
    ]


def _define_briefly(results: RequirementsResults, metrics: set[str]) -> str:
    rules = results.study.analysis
    conditions = {
        "auroc": f"its {metric_in_full('auroc')} is at least {rules.least_auroc:g} and at most "
        f"{rules.auroc_tolerance:g} below that with the most data",
        "mae_wh": f"it beats the best constant baseline by at least {100 * rules.least_skill:g}% "
        "and does almost as well as with the most data",
    }
    return f"A setting is adequate if {joined((conditions[m] for m in sorted(metrics)), 'or')}."


def _unanswered(results: RequirementsResults) -> list[str]:
    answers, appliances = results.tables["requirements"], results.tables["blocks"].appliance
    unscored = appliances[~appliances.isin(answers.appliance[answers.test_houses > 0])].unique()
    return [
        f"There is no answer for the {words(name)}, because no house could be tested."
        for name in unscored
    ]


def _curve(row: Any, axis: Axis, results: RequirementsResults) -> pd.DataFrame:
    curves = results.tables["curves"]
    own = (curves.appliance == row.appliance) & (curves.model == row.model)
    return curves[own & (curves.metric == row.metric) & (curves.sweep == axis.name)]


def _too_few(row: Any, axis: Axis, results: RequirementsResults) -> str | None:
    points = _curve(row, axis, results)
    needed, houses = fewest_houses_for_a_verdict(len(points)), int(points.counted_houses.max())
    if houses >= needed:
        return None
    return f"it has {counted(houses, 'test house')}, and a verdict needs at least {needed}"


def _evidence(row: Any, axis: Axis, with_bound: bool = True) -> str:
    count, houses, low = (
        getattr(row, f"{axis.name}_{name}")
        for name in ("adequate_houses", "counted_houses", "adequate_low")
    )
    bound = f", so in at least {floor(100 * low)}% of similar homes" if with_bound else ""
    return f"in {count:.0f} of {houses:.0f} test houses{bound}"


def _summarise_sweep(
    rows: list[Any], axis: Axis, results: RequirementsResults, with_bound: bool
) -> str:
    """Give each appliance's verdict in one sweep, and the weakest evidence among them."""
    by_kind = defaultdict(list)
    for row in rows:
        by_kind[getattr(row, f"{axis.name}_answer")].append(row)

    def appliances(kind: str) -> str:
        return joined(f"the {words(row.appliance)}" for row in by_kind[kind])

    sentences, setting = [], axis.title
    if adequate := by_kind["enough"]:
        weakest = min(adequate, key=attrgetter(f"{axis.name}_adequate_low"))
        evidence = {_evidence(row, axis, with_bound) for row in adequate}
        subject = "Each of these"
        if len(evidence) > 1:
            subject = f"The least certain of these, for the {words(weakest.appliance)},"
        sentences += [
            f"The {'slowest' if axis.is_period else 'smallest'} {setting} that is shown to be "
            f"adequate is {joined(_name_setting(row, axis, results) for row in adequate)}.",
            f"{subject if len(adequate) > 1 else 'It'} is adequate "
            f"{_evidence(weakest, axis, with_bound)}.",
        ]
    sentences += [
        f"The {words(row.appliance)} needs more than "
        f"{counted(int(row.houses_more_than), 'training house')}."
        for row in by_kind["more_than"]
    ]
    if by_kind["none_works"]:
        sentences.append(f"No tested {setting} is adequate for {appliances('none_works')}.")
    if by_kind["cannot_tell"]:
        sentences.append(
            f"The study cannot tell which {setting} is adequate for {appliances('cannot_tell')}."
        )
    return " ".join(sentences)


def _name_setting(row: Any, axis: Axis, results: RequirementsResults) -> str:
    if not axis.is_period:
        return f"{getattr(row, axis.column):.0f} for the {words(row.appliance)}"
    is_slowest = row.period_s == _curve(row, axis, results).period_s.max()
    limit = " (nothing slower was tested)" if is_slowest else ""
    return f"{rate(row.period_s)} for the {words(row.appliance)}{limit}"


def _paragraph(row: Any, results: RequirementsResults) -> str:
    sentences = [
        f"{label(row.appliance)}, using {model_in_full(row.model)} in unseen houses.",
        *_describe_rates(row, results),
    ]
    if pd.notna(row.houses_answer):
        sentences += _describe_houses(row, results)
    return " ".join(sentences)


def _describe_rates(row: Any, results: RequirementsResults) -> list[str]:
    if why := _too_few(row, RATE, results):
        return [f"The study cannot tell which rate is adequate, because {why}."]
    if row.rate_answer == "none_works":
        return ["Every tested rate gives a score below the least useful one in most homes."]
    points = _curve(row, RATE, results)
    if row.rate_answer == "enough":
        which = ""
        if row.period_s == points.period_s.min():
            which = f", the {'only' if len(points) == 1 else 'fastest'} rate tested,"
        found = [f"{sampling(row.period_s)}{which} is adequate {_evidence(row, RATE)}."]
    else:
        best = points.sort_values("adequate_houses", kind="stable").iloc[-1]
        found = [
            "the study cannot tell which rate is adequate. The highest count is "
            f"{best.adequate_houses:.0f} of {best.counted_houses:.0f} test houses, for "
            f"{sampling(best.period_s)}."
        ]
    if pd.notna(row.rate_more_than_hz):
        found.append(f"{sampling(1 / row.rate_more_than_hz)} is inadequate in most homes.")
    return list(map(capitalised, found))


def _describe_houses(row: Any, results: RequirementsResults) -> list[str]:
    if why := _too_few(row, HOUSES, results):
        return [f"The study cannot tell how many training houses are adequate, because {why}."]
    at = f"With {sampling(results.study.houses_period_s)}"
    if row.houses_answer == "none_works":
        return [f"{at}, every tested number of training houses is inadequate in most homes."]
    most = int(_curve(row, HOUSES, results).houses.max())
    if row.houses_answer == "enough":
        trained = counted(int(row.houses), "house")
        found = [
            f"{at}, training on {trained} is adequate {_evidence(row, HOUSES)}. The most that "
            f"were tested was {most}."
        ]
    elif pd.notna(row.houses):
        found = [
            f"{at}, training on {counted(most, 'house')} is useful {_evidence(row, HOUSES)}. "
            "That is the most that were tested, and more may do better."
        ]
    else:
        found = [f"{at}, no tested number of training houses is shown to be adequate."]
    if pd.notna(row.houses_more_than):
        too_few = counted(int(row.houses_more_than), "house")
        found.append(f"Training on {too_few} is inadequate in most homes.")
    return found
