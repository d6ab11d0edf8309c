"""Finds where an ordered factor stops mattering, by the rule of the requirements study."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from nilm_effects.analysis.experiment.contrasts import (
    CASE_AND_MODEL,
    CONTRAST,
    Levels,
    select_control,
)
from nilm_effects.analysis.requirements.axes import Axis
from nilm_effects.analysis.requirements.curves import Curve
from nilm_effects.analysis.requirements.sufficiency import COUNTS, count_adequate, decide_verdict
from nilm_effects.config.requirements import SufficiencyCriteria
from nilm_effects.registry.factors import Factor

UNCHANGED = "unchanged"
COLUMNS = [*CONTRAST, *COUNTS, "reference", "answer", "enough"]


def order_levels(factor: Factor, levels: list[str], period_s: float) -> list[str]:
    """Return the levels, with the unchanged house among them, from the hardest to the easiest."""
    neutral = period_s if factor.neutral is None else factor.neutral
    values = {level: float(level) for level in levels if float(level) != neutral}
    values[UNCHANGED] = neutral
    return sorted(values, key=values.__getitem__, reverse=not factor.more_is_easier)


def find_adequate_levels(
    scores: pd.DataFrame, factors: Mapping[str, Factor], levels: Levels, rules: SufficiencyCriteria
) -> pd.DataFrame:
    """Return the table `sufficiency`, with a row for each level of each ordered factor."""
    parts = []
    for case, rows in scores.groupby(CASE_AND_MODEL, sort=False):
        keys = dict(zip(CASE_AND_MODEL, case, strict=True))
        for name, factor in ((name, factors[name]) for name in levels if factors[name].axis_label):
            order = order_levels(factor, levels[name], keys["period_s"])
            curve = _make_curve(rows, name, factor, order)
            if len(curve.points) > 1 and len(curve.scores):
                verdict = decide_verdict(curve, rules)
                table = curve.points.join(count_adequate(curve, rules))
                found = {
                    "reference": table.level.iloc[-1],
                    "answer": verdict.kind,
                    "enough": (table.index == verdict.enough) & (verdict.kind == "enough"),
                }
                parts.append(table.assign(**keys, factor=name, **found)[COLUMNS])
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=COLUMNS)


def _make_curve(rows: pd.DataFrame, name: str, factor: Factor, order: list[str]) -> Curve:
    """Return the MAE by house and level. A level that most houses lack is not on the curve."""
    control = select_control(rows, name, factor)
    own = pd.concat([control.assign(level=UNCHANGED), rows[rows.factor == name]])
    mae = own.groupby(["house", "level"]).mae.mean().unstack().reindex(columns=order)
    mae = mae.loc[:, 2 * mae.count() > len(mae)].dropna()
    baselines = control.groupby("house")[["mean_power", "constant_mae"]].mean().reindex(mae.index)
    axis = Axis(name, "level", factor.title, factor.axis_label, False, factor.more_is_easier)
    points = pd.DataFrame({"level": np.array(mae.columns, object)})
    return Curve({"metric": "mae_wh"}, axis, points, mae.to_numpy(), *baselines.to_numpy().T)
