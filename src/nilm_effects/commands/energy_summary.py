"""Sums up a saved model's predictions: each appliance's energy, its range, and any scores."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from nilm_effects import metrics
from nilm_effects.models.saved import HeldOutEnergy, ModelMetadata
from nilm_effects.names import AGGREGATE, counted
from nilm_effects.preprocessing.series import Series, period_ns
from nilm_effects.preprocessing.usable import find_house_rule
from nilm_effects.report.formatting import fraction, label, percent, significant

FEWEST_HOUSES = 3  # for a range, which then holds in half of all homes
TAIL = 0.05  # the fraction of homes on each side of the range, once there are enough houses


class EnergyTotals:
    """Adds up the energy of predictions as they pass, so that they need not stay in memory."""

    def __init__(self) -> None:
        self.kwh: dict[str, float] = defaultdict(float)
        self.days = 0.0

    def count(self, pieces: Iterable[Series]) -> Iterator[Series]:
        for piece in pieces:
            hours = piece.metadata["period_s"] / 3600
            self.days += len(piece.time_ns) * hours / 24
            for name, power_w in piece.power_w.items():
                self.kwh[name] += float(power_w.sum(dtype="float64")) * hours / 1000
            yield piece


def summarise(model: ModelMetadata, totals: EnergyTotals) -> pd.DataFrame:
    """Return a row for each appliance, with its predicted energy and the range of its true one."""
    rows = []
    for appliance in model.origin.appliances:
        held_out = [e for e in model.held_out if e.appliance == appliance and e.days > 0]
        row = {"appliance": appliance, "days": totals.days, "energy_kwh": totals.kwh[appliance]}
        rows.append(row | _find_range(appliance, held_out, totals))
    return pd.DataFrame(rows)


def _find_range(
    appliance: str, held_out: list[HeldOutEnergy], totals: EnergyTotals
) -> dict[str, float]:
    """Return a conformal prediction interval, from the held-out houses' errors in kWh per day.

    A new home's error is equally likely to take any rank among the errors of similar homes.
    """
    houses, low_kwh, high_kwh, coverage = len(held_out), np.nan, np.nan, np.nan
    if houses >= FEWEST_HOUSES:
        errors = np.sort([(e.true_kwh - e.predicted_kwh) / e.days for e in held_out])
        rank = max(int(TAIL * (houses + 1)), 1)
        ends_kwh = totals.kwh[appliance] + totals.days * errors[[rank - 1, -rank]]
        low_kwh, high_kwh = np.clip(ends_kwh, 0, max(totals.kwh[AGGREGATE], totals.kwh[appliance]))
        coverage = 1 - 2 * rank / (houses + 1)
    return {
        "low_kwh": low_kwh,
        "high_kwh": high_kwh,
        "range_coverage": coverage,
        "held_out_houses": houses,
        "held_out_days": float(np.median([e.days for e in held_out])) if houses else np.nan,
    }


def add_scores(
    summary: pd.DataFrame, predicted: Series, truth: Series, meters: dict[str, str]
) -> pd.DataFrame:
    """Add the scores of each appliance in `meters`, over the rows in which `truth` knows it."""
    period_s, scores = truth.metadata["period_s"], {}
    rows = predicted.time_ns.searchsorted(truth.time_ns)
    for appliance, meter in meters.items():
        known = ~np.isnan(truth.power_w[meter])
        true_w, predicted_w = truth.power_w[meter][known], predicted.power_w[appliance][rows[known]]
        scores[appliance] = {
            "scored_days": known.sum() * period_s / metrics.DAY_S,
            "energy_error": metrics.ratio(predicted_w.sum(dtype=float), true_w.sum(dtype=float))
            - 1,
        } | metrics.score(
            true_w,
            predicted_w,
            truth.power_w[AGGREGATE][known],
            truth.time_ns[known] // period_ns(period_s),
            period_s,
            find_house_rule(truth.metadata, meter, period_s),
        )
    return summary.join(pd.DataFrame.from_dict(scores, orient="index"), on="appliance")


def describe(summary: pd.DataFrame) -> list[str]:
    """Return a few sentences for each appliance."""
    return [
        f"{label(row.appliance)}: {significant(row.energy_kwh)} kWh predicted in "
        f"{significant(row.days)} days of readings. {_describe_accuracy(row)}".strip()
        for row in summary.itertuples()
    ]


def _describe_accuracy(row: Any) -> str:
    if pd.notna(getattr(row, "mae", np.nan)):
        text = (
            f"Over {significant(row.scored_days)} sub-metered days, the MAE is "
            f"{significant(row.mae)} W (zero baseline: {significant(row.mean_power)} W)."
        )
        if pd.notna(row.f1) and pd.notna(row.energy_error):
            text += (
                f" F1 is {row.f1:.2f}, and the energy error is {percent(100 * row.energy_error)}."
            )
        return text
    if pd.isna(row.range_coverage):
        return ""
    text = (
        f"The true energy is likely to be {significant(row.low_kwh)} to "
        f"{significant(row.high_kwh)} kWh. Such a range holds in {fraction(row.range_coverage)} of "
        f"homes like the model's {counted(row.held_out_houses, 'held-out house')}."
    )
    if row.days < row.held_out_days / 2:
        text += " Their recordings were much longer, so the range is too narrow for this one."
    return text
