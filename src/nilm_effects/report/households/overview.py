"""Assembles a households study's part of the report."""

import json

from nilm_effects.config.datasets import Dataset, Simulation
from nilm_effects.config.households import Households
from nilm_effects.datasets import simulated_mark
from nilm_effects.names import counted
from nilm_effects.preprocessing.predictions import (
    read_prediction_metadata,
)
from nilm_effects.report import glossary, methods, quality
from nilm_effects.report.formatting import case_name, joined, percent, words
from nilm_effects.report.households import (
    accuracy,
    answers,
    characteristics,
    example_days,
    hard_houses,
    paper,
    stepwise,
)
from nilm_effects.report.parts import Bullets, Part, ReportTable, Section, StudyView, text_column
from nilm_effects.report.results import HouseholdsResults, TrainingResults

QUESTION = "Which household characteristics are associated with disaggregation error?"


def view(results: HouseholdsResults) -> StudyView:
    run, effects_picture = results.run, characteristics.picture(results)
    in_full: list[Part] = [
        "The study compares houses, so it can show associations but not causes.",
        *(Bullets(*group) for group in answers.answer_in_full(results).items()),
        *characteristics.primary_tables(results),
    ]
    sections = [
        Section("The answer in full", in_full),
        accuracy.section(results, with_picture=effects_picture is not None),
        hard_houses.section(results, run) if run else None,
        example_days.section(results, run) if run else None,
        characteristics.usage(results),
        characteristics.by_case(results),
        stepwise.section(results),
        paper.reproduction(results) if results.is_published else None,
        paper.comparison(results, run) if run and _compares_with_paper(run) else None,
        Section("The data", [characteristics.houses_table(results), *(_data(run) if run else ())]),
        methods.section(methods.of_households(results), results.provenance),
    ]
    return StudyView(
        name=results.name,
        question=QUESTION,
        source=_source(results),
        simulated=results.simulated,
        answer=answers.answer(results),
        figure=effects_picture or accuracy.picture(results),
        definitions=_definitions(results),
        sections=[section for section in sections if section and any(section.parts)],
    )


def _compares_with_paper(run: TrainingResults) -> bool:
    return isinstance(run.study, Households) and run.study.compare_with_paper


def _source(results: HouseholdsResults) -> str:
    scored = results.scores.dropna(subset="mae")
    appliances = scored.appliance.unique()
    named = (
        joined(map(words, appliances)) if len(appliances) <= 4 else f"{len(appliances)} appliances"
    )
    size = f"{counted(scored.house.nunique(), 'house')}; {named}."
    if results.is_published:
        return (
            f"{size} The scores are from Tables 2 to 4 of {methods.HOUSEHOLD_PAPER}, “A "
            "Data-Centric Analysis of the Impact of Non-Electric Data on the Performance of Load "
            f"Disaggregation Algorithms”. {paper.reproduction_summary(results)}"
        )
    return f"{size} {_planted_effects(results.run.dataset)}".strip() if results.run else size


def _planted_effects(dataset: Dataset) -> str:
    if dataset.format == "simulated":
        truth = dataset.simulation
    elif mark := simulated_mark(dataset):
        truth = Simulation.model_validate(json.loads(mark.read_bytes())["simulation"])
    else:
        return ""
    appliances = joined(map(words, truth.use_of or ["appliances"]))
    effects = [
        f"{percent(change)} in {what} per unit of {words(term)}"
        for what, planted in (
            (f"the number of uses of the {appliances}", truth.use_pct),
            ("the unmetered load", truth.background_pct),
        )
        for term, change in planted.items()
        if change
    ]
    return f"The simulation plants {joined(effects) or 'no effect'}."


def _definitions(results: HouseholdsResults) -> dict[str, str]:
    metrics = ["mae", results.method.response, *(["f1", "event_f1"] if results.run else [])]
    found = glossary.define(metrics, results.scores.model.unique()) | glossary.INTERVAL
    found["case"] = "one appliance at one sampling period"
    found["term"] = "a numeric characteristic, or one level of a category"
    skill = results.tables["skill"]
    if len(skill):
        found["zero baseline"] = "always predicts 0 W"
    if skill.constant_mae.notna().any():
        found["constant baseline"] = "always predicts the median power of the training rows"
        found["best constant baseline"] = "the better of these two in each house"
    return found


def _data(run: TrainingResults) -> list[Part]:
    series, left_out = [read_prediction_metadata(path) for path in run.predictions], run.left_out
    columns = [
        text_column("House", left_out.house),
        text_column("Case", map(case_name, left_out.appliance, left_out.period_s)),
        text_column("Reason", left_out.reason),
    ]
    return [
        ReportTable("left out", "The houses and cases that have no score.", columns),
        quality.recordings(series),
        *quality.parts(run.inspections, [metadata["appliance"] for metadata in series]),
    ]
