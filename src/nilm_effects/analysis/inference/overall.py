"""The primary test: each characteristic by itself, over all cases and then for each appliance.

An appliance's periods and models are highly correlated, so testing each of them separately wastes
power. Here they are averaged within each house first.
"""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from nilm_effects import names
from nilm_effects.analysis.inference import effect_estimates, planning
from nilm_effects.analysis.inference.confidence_intervals import ALPHA, fit_slopes, holm
from nilm_effects.analysis.regression_data import RegressionData
from nilm_effects.analysis.scores import CASE, USE
from nilm_effects.analysis.signal_measures import has_measures, with_own_measures
from nilm_effects.analysis.terms import Design, column_of, constant_columns, design
from nilm_effects.config.households import AnalysisConfig

ALL = "all"
# The pooled tests' fraction of the 5% significance level. Averaging over appliances already gives
# them more power, so the tests of single appliances get the larger part.
POOLED_FRACTION = 0.25
KEYS = ["appliance", "pooled", "response"]
ALL_TERMS = ["effect_all_terms", "low_all_terms", "high_all_terms"]
COLUMNS = (
    "appliance term effect_pct low_pct high_pct p p_study supported verdict "
    "effect_all_terms_pct low_all_terms_pct high_all_terms_pct p_all_terms all_terms "
    "houses_all_terms effect_use_fixed_pct low_use_fixed_pct high_use_fixed_pct p_use_fixed "
    "use_fixed houses_use_fixed usage_terms detectable_pct target_pct houses_needed "
    "houses_needed_low houses_needed_high pooled response reference houses freedom note case_note"
).split()


def estimate_overall(
    scores: pd.DataFrame, selection: pd.DataFrame, homes: pd.DataFrame, method: AnalysisConfig
) -> pd.DataFrame:
    """Return the table `overall`. `homes` has the characteristics, by house."""
    analysed = scores.merge(selection.loc[selection.analysed, [*CASE, "model"]])
    means = analysed.groupby(["house", *CASE, "model"], sort=False)[["value", *USE]].mean()
    means = means.dropna(subset="value")
    by_appliance = list(means.groupby("appliance", sort=False))

    @cache  # most appliances have the same houses and terms
    def designs_for(appliance: str | None) -> tuple[pd.DataFrame, Any]:
        """Return the terms with this appliance's own measures, and a cache of their designs."""
        own = with_own_measures(homes, scores[scores.appliance == appliance])

        @cache
        def design_of(characteristics: tuple[str, ...], houses: tuple[str, ...]) -> Design:
            return design(own.loc[list(houses), list(characteristics)], method.squared)

        return own, design_of

    rows = []
    for number, (appliance, own) in enumerate([(ALL, means), *by_appliance]):
        keys = dict(zip(KEYS, (appliance, number == 0, method.response), strict=True))
        terms, design_of = designs_for(appliance if number and has_measures(homes) else None)
        rows += [keys | row for row in _estimate_group(own, terms, design_of, method)]
    more = [*ALL_TERMS, "p_all_terms", "houses_all_terms", "effect_without_others"]
    table = effect_estimates.as_table(rows, [*KEYS, *more]).astype(dict.fromkeys(more, float))

    # With one appliance the two tiers are the same tests, so the significance level is not divided.
    fraction = np.where(table.pooled, POOLED_FRACTION, 1 - POOLED_FRACTION)
    fraction = fraction if len(by_appliance) > 1 else np.ones(len(table))
    by_tier = table.groupby("pooled").p
    table["p_study"] = np.minimum(by_tier.transform(lambda p: holm(p.to_numpy())) / fraction, 1)
    table["supported"] = table.p_study < ALPHA
    table["verdict"] = np.select(
        [table.p.isna(), table.supported, effect_estimates.is_target_ruled_out(table)],
        ["untested", "supported", "ruled_out"],
        "undecided",
    )
    table["use_fixed"] = effect_estimates.judge_adjustment(table, "_use_fixed", table.effect_before)
    table["usage_terms"] = table.adjusted_for_uses.map({0: USE[0], 1: "; ".join(USE)})
    table["all_terms"] = effect_estimates.judge_adjustment(
        table, "_all_terms", table.effect_without_others
    )

    alpha = ALPHA * fraction / np.maximum(by_tier.transform("count").to_numpy(), 1)
    table["detectable"] = planning.detectable(table, alpha)
    table["houses_needed"] = planning.houses_needed(table, alpha)
    table["houses_needed_low"], table["houses_needed_high"] = planning.range_needed(table, alpha)
    return effect_estimates.with_percentages(table, ALL_TERMS)[COLUMNS]


def average_by_house(logs: np.ndarray) -> np.ndarray:
    """Return each house's mean of `logs`, which is (houses, cases) with NaN for a missing score.

    This is the house effect in the least-squares fit of house + case. A plain mean would make a
    house look easy only because it lacks an appliance that has a large error everywhere.
    """
    known = (~np.isnan(logs)).astype(float)
    by_house, by_case = known.sum(axis=1), known.sum(axis=0)
    centred = np.nan_to_num(logs - np.nansum(logs, axis=0) / np.maximum(by_case, 1))
    weights = known / np.maximum(by_house, 1)[:, None]
    house_means = (weights * centred).sum(axis=1)
    normal_matrix = np.diag(by_case) - known.T @ weights
    # The tiny ridge centres each group of cases that shares no house with the others.
    offsets = np.linalg.solve(normal_matrix + 1e-7 * np.eye(len(by_case)), -known.T @ house_means)
    return np.where(by_house > 0, house_means - weights @ offsets, np.nan)


def _estimate_group(
    means: pd.DataFrame, homes: pd.DataFrame, design_of: Any, method: AnalysisConfig
) -> Iterator[dict[str, Any]]:
    """Yield a row for each term, from the scores of all cases or of one appliance."""
    is_positive, notes = means.value > 0, []
    if not is_positive.all():
        notes.append(
            "Scores of 0 or less are left out, as they cannot change by a percentage: "
            f"{names.listed(means[~is_positive].index.unique('house'))}."
        )
    pooled = _pool(means[is_positive])
    homes = homes[homes.index.isin(pooled.index)]
    pooled, is_empty = pooled.loc[homes.index], homes.isna().to_numpy(bool)

    def sample_of(characteristics: list[str]) -> RegressionData:
        """Return the regression data of the houses that have all these characteristics."""
        is_known = ~is_empty[:, homes.columns.get_indexer(characteristics)].any(axis=1)
        own, own_notes = pooled[is_known], list(notes)
        if len(lacking := homes.index[~is_known]):
            what = " or ".join(characteristics)
            own_notes.append(f"Left out, for lack of {what}: {names.listed(lacking)}.")
        own_design = partial(design_of, tuple(characteristics))
        keys, is_cut = {"model": ALL}, not is_positive.all()
        return RegressionData(keys, own.value, own[USE], own_notes, own_design, cut_by_score=is_cut)

    together = sample_of(list(homes.columns.drop(list(constant_columns(homes)))))
    adjusted = _adjust_for_other_terms(together)
    for characteristic in homes:
        for row in effect_estimates.estimate_terms(sample_of([characteristic]), method):
            others = adjusted.get(row["term"], {})
            if "effect" in row and (why := _why_not_adjusted(together, row["term"])):
                others = {"note": f"{row['note']} There is no fit of all terms for it: {why}."}
            yield row | others


def _pool(means: pd.DataFrame) -> pd.DataFrame:
    """Return each house's response and usage, as geometric means over the same cases."""
    if means.empty:
        return pd.DataFrame(columns=["value", *USE], dtype=float)
    logs = means.assign(activations=means.activations + 1)
    logs = np.log(logs.where(logs > 0))
    house, houses = pd.factorize(means.index.get_level_values("house"))
    case = pd.factorize(means.index.droplevel("house"))[0]
    columns = {}
    for name, values in logs.items():
        wide = np.full((len(houses), case.max() + 1), np.nan)
        wide[house, case] = values
        # A house's usage must cover the same cases as its score.
        wide[house[values.isna()]] = np.nan
        columns[name] = average_by_house(wide)
    pooled = pd.DataFrame(columns, houses)
    # Rounding keeps a column that is the same in every house exactly so.
    pooled = np.exp((pooled - pooled.min()).round(12))
    return pooled.assign(activations=pooled.activations - 1)


def _adjust_for_other_terms(together: RegressionData) -> dict[str, dict[str, Any]]:
    """Return each term's estimate in the regression on all terms, to check for confounding."""
    if together.refusal:
        return {}
    terms, logs = together.design.terms, np.log(together.values.to_numpy())
    table = pd.DataFrame(fit_slopes(terms.to_numpy(), logs).as_columns("_all_terms"), terms.columns)
    table["houses_all_terms"] = len(logs)
    for _, own in table.groupby(column_of):  # the same houses, so that only the terms differ
        alone = fit_slopes(terms[own.index].to_numpy(), logs)
        table.loc[own.index, "effect_without_others"] = alone.estimate
    return table.to_dict("index")


def _why_not_adjusted(together: RegressionData, term: str) -> str | None:
    if aliases := together.design.aliased_with.get(term):
        return f"these houses cannot tell it from {' or '.join(aliases)}"
    return together.refusal or together.design.untested.get(term)
