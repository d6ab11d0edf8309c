"""An experiment's answer in sentences."""

from typing import Any

import numpy as np
import pandas as pd

from nilm_effects.analysis.experiment.contrasts import CASE_AND_MODEL, CONTRAST, FEWEST_HOUSES
from nilm_effects.analysis.experiment.tolerance import UNCHANGED
from nilm_effects.names import counted, listed
from nilm_effects.report.formatting import (
    capitalised,
    fraction,
    interval,
    joined,
    p_is,
    percent,
    words,
)
from nilm_effects.report.parts import Answer
from nilm_effects.report.results import ExperimentResults

LEADING_EFFECTS = 3


def answer(results: ExperimentResults) -> Answer:
    contrasts = ranked(results.tables["contrasts"])
    general = contrasts[contrasts.houses >= FEWEST_HOUSES]
    if contrasts.empty:
        sentences = ["No level could be scored. The section on the data gives the reasons."]
    elif general.empty:
        sentences = describe_effects(results, contrasts[:LEADING_EFFECTS])
    elif general.supported.any():
        # Each factor gets one sentence, so that the levels of one do not crowd out the others.
        leading = general[general.supported].drop_duplicates("factor")[:LEADING_EFFECTS]
        sentences = describe_effects(results, leading)
    else:
        sentences = [
            f"The experiment does not establish that any change affects the {results.response}.",
            *describe_effects(results, general[:1]),
        ]
    verdicts = describe_tolerances(results, only_established=True)
    return Answer(sentences[0], [*sentences, *verdicts[:1]], _list_cautions(results))


def ranked(contrasts: pd.DataFrame) -> pd.DataFrame:
    """Return the contrasts that have an effect, from the largest ratio in either direction."""
    found = contrasts.dropna(subset="effect_pct")
    size = np.abs(np.log1p(found.effect_pct.to_numpy(float) / 100))
    return found.iloc[np.argsort(-size, kind="stable")]


def name_change(results: ExperimentResults, factor: str, level: str) -> str:
    """Return a level in words, such as `adding 4 kWp of simulated solar`."""
    change = results.factors[factor].change.format(words(level))
    return change.replace(" 1 days", " 1 day").replace(" 1 houses", " 1 house")


def describe_effects(results: ExperimentResults, contrasts: pd.DataFrame) -> list[str]:
    """Return a sentence for each contrast, or for each of its houses if they are very few."""
    by_house = results.tables["house_contrasts"].groupby(CONTRAST)
    sentences = []
    for row in contrasts.itertuples():
        change = name_change(results, row.factor, row.level)
        score = f"the {words(row.appliance)}'s {results.response}{_qualify(results, row)}"
        if row.houses >= FEWEST_HOUSES:
            sentences.append(_describe_effect(row, capitalised(change), score))
            continue
        for own in by_house.get_group(tuple(getattr(row, key) for key in CONTRAST)).itertuples():
            ends = "too few test days for an interval"
            if pd.notna(own.low_pct):
                ends = f"95% interval {interval(own.low_pct, own.high_pct)}"
            effect = f"changes {score} by {percent(own.effect_pct)}"
            sentences.append(f"In house {own.house}, {change} {effect} ({ends}).")
    return sentences


def _describe_effect(row: Any, change: str, score: str) -> str:
    houses = counted(row.houses, "house")
    if not (row.houses_worse or row.houses_better):
        return f"{change} leaves {score} exactly the same in all {houses}."
    if not row.supported:
        return (
            f"{change} changes {score} by an estimated {percent(row.effect_pct)} (95% interval "
            f"{interval(row.low_pct, row.high_pct)}), and makes it worse in {row.houses_worse} of "
            f"{houses}. This is not established: {p_is(row.p_study)} after correcting for all "
            "comparisons."
        )
    verb = "raises" if row.effect_pct > 0 else "lowers"
    ends = sorted([row.low_pct, row.high_pct], key=abs)
    count, direction = max((row.houses_worse, "worse"), (row.houses_better, "better"))
    return (
        f"{change} {verb} {score} by {_size(row.effect_pct)} (95% interval "
        f"{interval(ends[0], ends[1], _size)}), and makes it {direction} in {count} of {houses}."
    )


def _size(change_pct: float) -> str:
    return percent(abs(change_pct)).replace("+", "")


def _qualify(results: ExperimentResults, row: Any) -> str:
    """Name a row's period and model, as far as the experiment has several."""
    scores = results.run.scores
    period = f" at {row.period_s:g} s" if scores.period_s.nunique() > 1 else ""
    return period + (f" with {row.model}" if scores.model.nunique() > 1 else "")


def describe_tolerances(results: ExperimentResults, only_established: bool = False) -> list[str]:
    """Return a sentence on where each ordered factor stops mattering."""
    sentences = []
    for _, rows in results.tables["sufficiency"].groupby([*CASE_AND_MODEL, "factor"], sort=False):
        *others, reference = rows.itertuples()
        row = next((row for row in others if row.enough), None)
        is_established = row is not None
        if reference.counted_houses < FEWEST_HOUSES or (only_established and not is_established):
            continue
        row = row or max(reversed(others), key=lambda row: row.adequate_houses)
        case = f"the {words(row.appliance)}{_qualify(results, row)}"
        count = (
            f"{_name_point(results, row)} gives a useful MAE within the tolerance of "
            f"{_name_point(results, reference)} in {row.adequate_houses} of "
            f"{counted(row.counted_houses, 'house')}"
        )
        if is_established:
            bound = f"With 95% confidence, this holds in at least {fraction(row.adequate_low)}"
            sentences.append(f"For {case}, {count}. {bound} of such homes.")
        else:
            sentences.append(
                f"For {case}, {count}. That does not establish where this factor stops mattering."
            )
    return sentences


def _name_point(results: ExperimentResults, row: Any) -> str:
    return (
        "the unchanged house"
        if row.level == UNCHANGED
        else name_change(results, row.factor, row.level)
    )


def describe_swaps(results: ExperimentResults) -> list[str]:
    """Return a sentence for each case on which part makes houses differ, and on the hardest."""
    sentences = []
    for _, rows in results.tables["swaps"].groupby(CASE_AND_MODEL, sort=False):
        effects = np.log1p(rows[["appliance_pct", "background_pct"]].astype(float) / 100)
        (hardest,) = rows.loc[[effects.sum(axis=1).idxmax()]].itertuples()
        appliances, backgrounds = effects.var()
        part = "metered appliances" if appliances > backgrounds else "unmetered load"
        sentences.append(
            f"For the {words(hardest.appliance)}{_qualify(results, hardest)}, these houses differ "
            f"in MAE more through their {part} than through the other part. In the hardest, house "
            f"{hardest.house}, the appliances change the MAE by {percent(hardest.appliance_pct)} "
            f"from the average, and the unmetered load by {percent(hardest.background_pct)}."
        )
    return sentences


def _list_cautions(results: ExperimentResults) -> list[str]:
    contrasts, scores, cautions = results.tables["contrasts"], results.run.scores, []
    if 0 < contrasts.houses.max() < FEWEST_HOUSES:
        cautions.append(
            f"With only {listed(scores.house.unique())}, this says nothing about homes in general. "
            "Each interval covers the choice of test days in that house, and not the luck of "
            "training."
        )
    if not results.study.retrain:
        cautions.append("The models were trained before each change, and met it only when tested.")
    if 0 < scores.fold.nunique() < 3 <= contrasts.houses.max():
        cautions.append(
            "The houses share one or two trained models, so the intervals hold only for those "
            "models. Use three or more `folds` to cover the luck of training."
        )
    unchanged = scores[scores.factor.isna()]
    baseline = unchanged[["mean_power", "constant_mae"]].min(axis=1)
    if 2 * (weak := int((unchanged.mae >= baseline).sum())) > len(unchanged):
        cautions.append(
            f"In {weak} of {counted(len(unchanged), 'score')} of unchanged houses, the model is no "
            "better than a constant prediction. A change can do little harm to such a model."
        )
    added = scores[scores.factor == "add"].drop_duplicates(["level", "house"])
    if len(shared := added.level[added.duplicated(["level", "donor"])].unique()):
        cautions.append(
            f"Some houses share a donor of the {joined(map(words, shared))}. The interval then "
            "holds only for these donors, and is too narrow for that kind of appliance."
        )
    if len(missing := contrasts[contrasts.houses == 0].drop_duplicates(["factor", "level"])):
        changes = (name_change(results, row.factor, row.level) for row in missing.itertuples())
        cautions.append(
            f"No house could be scored after {joined(changes, 'or')}. The section on the data "
            "gives the reasons."
        )
    return cautions
