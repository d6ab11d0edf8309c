"""Assembles an experiment's part of the report."""

import pandas as pd

from nilm_effects.analysis.experiment.contrasts import CASE_AND_MODEL, FEWEST_HOUSES
from nilm_effects.analysis.experiment.tolerance import UNCHANGED
from nilm_effects.names import counted
from nilm_effects.preprocessing.predictions import read_prediction_metadata
from nilm_effects.registry.factors import ALL
from nilm_effects.report import glossary, methods, quality
from nilm_effects.report.experiment import answers, effect_figures, tables
from nilm_effects.report.experiment.methods import define_adequate, write_methods
from nilm_effects.report.formatting import joined, shortened, words
from nilm_effects.report.parts import Bullets, Part, Picture, Section, StudyView
from nilm_effects.report.results import ExperimentResults

QUESTION = "What happens to disaggregation error when one thing about a home changes?"
MOST_CHANGES = 40  # in the figure; the table has all


def view(results: ExperimentResults) -> StudyView:
    scores, contrasts = results.run.scores, answers.ranked(results.tables["contrasts"])
    in_full: list[Part] = [
        "Each house is compared with itself, so these are effects of the change. They leave out "
        "how people would adapt their habits, for example to solar panels.",
        Bullets("The effects", shortened(answers.describe_effects(results, contrasts)))
        if len(contrasts)
        else None,
        tables.contrasts(results),
    ]
    sections = [
        Section("The answer in full", in_full),
        Section("Where each factor stops mattering", _tolerance(results)),
        Section("Appliances or background", _swaps(results)),
        Section("Each house", [tables.unchanged(results), tables.by_house(results)]),
        Section("The data", _data(results)),
        methods.section(write_methods(results), results.provenance),
    ]
    named = joined(map(words, scores.appliance.unique()))
    definitions = glossary.define(["mae", results.study.analysis.response], scores.model.unique())
    definitions |= glossary.INTERVAL | {
        "level": "one setting of a factor, such as 4 kWp of solar",
        "supported": "the p-value is below 0.05 after Holm's correction for every comparison here",
    }
    return StudyView(
        name=results.name,
        question=QUESTION,
        source=f"{counted(scores.house.nunique(), 'house')}; {named}.",
        simulated=results.simulated,
        answer=answers.answer(results),
        figure=_ranking(results),
        definitions=definitions,
        sections=[section for section in sections if any(section.parts)],
    )


def _effects_to_draw(results: ExperimentResults) -> tuple[pd.DataFrame, bool]:
    """Return the contrasts, or each house's own effects if they are too few to generalise."""
    contrasts = results.tables["contrasts"]
    is_general = contrasts.houses.max() >= FEWEST_HOUSES
    rows = contrasts if is_general else results.tables["house_contrasts"].assign(supported=False)
    rows = tables.with_names(results, answers.ranked(rows))
    return rows if is_general else rows.assign(case=rows.case + ", house " + rows.house), is_general


def _ranking(results: ExperimentResults) -> Picture | None:
    effects, is_general = _effects_to_draw(results)
    if effects.empty:
        return None
    effects = effects[effects.change.isin(effects.change.unique()[:MOST_CHANGES])]
    houses = tables.with_names(results, results.tables["house_contrasts"])
    figure = effect_figures.ranking(
        effects, houses, f"Change in {results.response}", results.simulated
    )
    caption = f"The effect of each change on the {results.response}, with its 95% interval. "
    if is_general:
        caption += "A filled point is supported, and each grey mark is one house. "
    return Picture("effects", figure, caption + "The largest effect is at the top.")


def _tolerance(results: ExperimentResults) -> list[Part]:
    effects, is_general = _effects_to_draw(results)
    points = []
    for name, factor in results.factors.items():
        rows = effects[effects.factor == name]
        if not factor.axis_label or rows.empty:
            continue
        # The house that the levels are compared with has no effect, by definition.
        controls = rows.drop_duplicates([*CASE_AND_MODEL, "case"])
        controls = controls.assign(effect_pct=0, low_pct=0, high_pct=0, level=UNCHANGED)
        neutral = controls.period_s if factor.neutral is None else factor.neutral
        own = pd.concat(
            [rows.assign(position=rows.level.astype(float)), controls.assign(position=neutral)]
        )
        own = own.drop_duplicates(["case", "position"])
        ticks = ["all" if position == ALL else f"{position:g}" for position in own.position]
        points.append(own.assign(tick=ticks, title=factor.title, axis_label=factor.axis_label))
    if not points:
        return []
    label = f"Change in {results.response}"
    figure = effect_figures.curves(pd.concat(points), label, results.simulated)
    picture = Picture("curves", figure, "The effect of each level, with its 95% interval.")
    sentences = answers.describe_tolerances(results)
    if not (is_general and sentences):
        return [picture]
    return [
        picture,
        define_adequate(results),
        Bullets("The levels that are adequate", shortened(sentences)),
        tables.sufficiency(results),
    ]


def _swaps(results: ExperimentResults) -> list[Part]:
    if results.tables["swaps"].empty:
        return []
    return [
        "Every background is given to as many houses as it is taken from, so the mean effect of a "
        "swap is close to 0. What a swap shows is which part makes a house hard. This split "
        "describes these houses, and has no interval.",
        *shortened(answers.describe_swaps(results)),
        tables.swaps(results),
    ]


def _data(results: ExperimentResults) -> list[Part]:
    run = results.run
    series = [
        found for found in map(read_prediction_metadata, run.predictions) if "variant" not in found
    ]
    return [
        tables.left_out(results),
        quality.recordings(series),
        *quality.parts(run.inspections, [metadata["appliance"] for metadata in series]),
    ]
