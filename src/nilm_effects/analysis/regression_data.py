"""Prepares the input of every regression: one score for each house, for one case and model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from nilm_effects import names
from nilm_effects.analysis.scores import CASE, USE
from nilm_effects.analysis.signal_measures import has_measures, with_own_measures
from nilm_effects.analysis.terms import Design, constant_columns, design
from nilm_effects.config.households import AnalysisConfig

MODEL = [*CASE, "model", "response"]


@dataclass(frozen=True)
class RegressionData:
    """The response, the usage and the design matrix of one regression, indexed by house."""

    keys: dict[str, Any]  # the values of the `MODEL` columns
    values: pd.Series  # the response by house, averaged over seeds
    use: pd.DataFrame  # the `USE` columns by house; NaN where unknown
    notes: list[str]  # sentences that say which houses are left out, and why
    design_of: Callable[[tuple[str, ...]], Design]
    is_additional: bool = False  # whether this model is analysed in addition to the selected one
    cut_by_score: bool = False  # whether a house was left out because of its score

    @cached_property
    def design(self) -> Design:
        return self.design_of(tuple(self.values.index))

    @property
    def varies(self) -> bool:
        """Return whether the response differs between houses by more than rounding error."""
        values = self.values.to_numpy()
        return len(values) > 1 and bool(np.ptp(values) > 1e-9 * np.abs(values).max())

    @property
    def refusal(self) -> str | None:
        """Return the reason why no regression is possible, or None if it is possible."""
        if self.keys["model"] is None:
            return "no house has a score for every model, so none is selected"
        return self.design.refusal or (None if self.varies else "every house has the same score")

    def positive(self) -> "RegressionData":
        """Return the data without the houses whose score is 0 or less, which has no logarithm."""
        if (above := self.values > 0).all():
            return self
        note = (
            "Left out, as a score of 0 or less cannot change by a percentage: "
            f"{names.listed(self.values.index[~above])}."
        )
        kept = {"values": self.values[above], "use": self.use[above]}
        return replace(self, **kept, notes=[*self.notes, note], cut_by_score=True)


def regression_data_by_case(
    scores: pd.DataFrame, selection: pd.DataFrame, homes: pd.DataFrame, method: AnalysisConfig
) -> Iterator[RegressionData]:
    """Yield the data of each case's selected model, and then of its other analysed models.

    `homes` has the characteristics, indexed by house. It may include houses that have no score.
    """
    all_houses = homes.index
    chosen = selection[selection.selected].set_index(CASE).model.to_dict()
    means = scores.groupby([*CASE, "model", "house"])[["value", *USE]].mean()
    by_model = dict(list(means.groupby(level=[*CASE, "model"])))

    @cache
    def terms_of(appliance: str | None) -> pd.DataFrame:
        return with_own_measures(homes, scores[scores.appliance == appliance])

    @cache  # most cases have the same houses and terms
    def design_of(appliance: str | None, houses: tuple[str, ...]) -> Design:
        return design(terms_of(appliance).loc[list(houses)], method.squared)

    @cache
    def complete_houses(
        appliance: str | None, scored: tuple[str, ...]
    ) -> tuple[pd.Index, list[str]]:
        """Return the houses that have every characteristic, and notes on those left out."""
        known = terms_of(appliance).loc[list(scored)]
        # A house is not left out for lacking a characteristic that cannot be tested.
        known = known.drop(columns=list(constant_columns(known)))
        lacking = {"a score": all_houses.difference(scored, sort=False)}
        lacking |= {name: known.index[values.isna()] for name, values in known.items()}
        return known.dropna().index, [
            f"Left out, for lack of {what}: {names.listed(houses)}."
            for what, houses in lacking.items()
            if len(houses)
        ]

    for case, listed in selection.groupby(CASE, sort=False):
        appliance = case[0] if has_measures(homes) else None
        own_design = partial(design_of, appliance)
        for model in [chosen.get(case), *listed.model[listed.analysed & ~listed.selected]]:
            rows = by_model.get((*case, model), means[:0]).droplevel([*CASE, "model"])
            scored = all_houses[all_houses.isin(rows.index[rows.value.notna()])]
            houses, notes = complete_houses(appliance, tuple(scored))
            keys = dict(zip(MODEL, (*case, model, method.response), strict=True))
            rows, is_additional = rows.loc[houses], model != chosen.get(case)
            yield RegressionData(
                keys, rows.value, rows[USE], notes if model else [], own_design, is_additional
            )
