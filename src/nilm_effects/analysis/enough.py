"""The lowest rate and the fewest houses that are shown to be enough."""

from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from nilm_effects.analysis.curves import Curve, bounds, curves_of
from nilm_effects.config import Enough

Kind = Literal["enough", "more_than", "none_works", "cannot_tell"]
ALPHA = 0.05
COLUMNS = (
    "appliance model metric recommended test_houses rate_answer rate_hz period_s samples_per_block "
    "rate_low_hz rate_more_than_hz houses_answer houses houses_low houses_more_than"
).split()


class Answer(NamedTuple):
    """Points are positions on the curve."""

    kind: Kind
    enough: int | None = None  # the cheapest that is shown to be enough
    low: int | None = None  # the cheapest that is not shown to fall short
    more_than: int | None = None


def answer(curve: Curve, rules: Enough) -> Answer:
    """A point is enough if it is shown to be useful, and within the tolerance of every other.

    The 5% is shared among the points, as any of them could be the one that is wrongly passed.
    """
    if len(curve.scores) < 2:
        return Answer("cannot_tell")
    scores, tolerance, least = curve.scores, rules.auroc_tolerance, rules.least_auroc
    if curve.about["metric"] == "mae_wh":
        # As skill: the share of always saying zero's error that is removed.
        removed, zero = curve.zero_wh[:, None] - scores, curve.zero_wh[:, None]
        skill = removed.sum(axis=0) / max(zero.sum(), 1e-9)
        # These have its mean and its error, which the spread of the houses' use is no part of.
        scores = skill + (removed - skill * zero) / max(zero.mean(), 1e-9)
        tolerance, least = rules.mae_tolerance, rules.least_skill
    last, tail = scores.shape[1] - 1, ALPHA / scores.shape[1]
    low, high = bounds(scores, tail)
    # [i, j] is how far point i is behind point j.
    behind_at_least, behind_at_most = bounds(scores[:, None, :] - scores[:, :, None], tail)
    is_enough = (low >= least) & (behind_at_most <= tolerance).all(axis=1)
    is_short = (high < least) | (behind_at_least > tolerance).any(axis=1)
    enough, possible = (
        int(found.argmax()) if found.any() else None for found in (is_enough, ~is_short)
    )

    by_houses = curve.about["sweep"] == "houses"
    if (high < least).all():
        rising = by_houses and behind_at_least[0, last] > 0
        return Answer("more_than", more_than=last) if rising else Answer("none_works")
    more_than = possible - 1 if possible else None
    # The most houses that were tried are always near the best that was tried. That shows no end
    # to the gains, unless there is no room left for any.
    if by_houses and enough == last and low[last] < 1 - tolerance:
        kind: Kind = "more_than" if more_than == last - 1 else "cannot_tell"
        return Answer(kind, enough, possible, more_than)
    return Answer("cannot_tell" if enough is None else "enough", enough, possible, more_than)


def requirements(scores: pd.DataFrame, rules: Enough) -> pd.DataFrame:
    """`requirements.csv`, for the models that have more than one point."""
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    for curve in curves_of(scores):
        about, found = curve.about, answer(curve, rules)
        row = rows.setdefault((about["appliance"], about["model"]), about | {"points": 0})
        row["points"] += len(curve.points)
        at, low, below = (
            curve.points.reindex([-1 if position is None else position]).iloc[0]
            for position in found[1:]
        )
        if about["sweep"] == "houses":
            row |= {"houses_answer": found.kind, "houses": at.houses}
            row |= {"houses_low": low.houses, "houses_more_than": below.houses}
        else:
            row |= {"rate_answer": found.kind, **at[["period_s", "samples_per_block"]]}
            row |= {"rate_hz": 1 / at.period_s, "rate_low_hz": 1 / low.period_s}
            row |= {"rate_more_than_hz": 1 / below.period_s, "test_houses": len(curve.scores)}
            classifies = about["metric"] == "auroc" and len(curve.scores)
            row["best"] = curve.scores.mean(axis=0).max() if classifies else -np.inf

    table = pd.DataFrame(rows.values())
    table = table[table.points >= min(2, table.points.max())]
    # The recommendation rests on the classifier that does best at its own best rate.
    chosen = table.sort_values("best", ascending=False, kind="stable").drop_duplicates("appliance")
    return table.assign(recommended=table.index.isin(chosen.index)).reindex(columns=COLUMNS)
