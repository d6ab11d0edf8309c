"""The slowest rate, and the fewest training houses, that are shown to be adequate in most homes.

A small sample often holds none of the homes in which a slow rate fails badly, so an interval on the
mean score can be confidently wrong. Every verdict here therefore rests on a count of test houses,
with an exact binomial bound.
"""

from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from nilm_effects.analysis.requirements.axes import HOUSES
from nilm_effects.analysis.requirements.curves import Curve, bounds, curves_of
from nilm_effects.config.requirements import SufficiencyCriteria

Kind = Literal["enough", "more_than", "none_works", "cannot_tell"]
ALPHA = 0.05
MOST_HOMES = 0.5  # a verdict must be shown to hold in more than this fraction of homes
COLUMNS = (
    "appliance model metric recommended test_houses rate_answer rate_hz period_s samples_per_block "
    "rate_adequate_houses rate_counted_houses rate_adequate_low rate_low_hz rate_more_than_hz "
    "houses_answer houses houses_adequate_houses houses_counted_houses houses_adequate_low "
    "houses_low houses_more_than"
).split()
COUNTS = ["adequate_houses", "counted_houses", "adequate_low", "adequate_high"]


class Verdict(NamedTuple):
    """Points are positions on the curve, where the first is the cheapest."""

    kind: Kind
    enough: int | None = None  # the cheapest that is shown to be adequate in most homes
    low: int | None = None  # the cheapest that is not shown to be inadequate in most homes
    more_than: int | None = None  # this and all cheaper points are inadequate in most homes


def exact_bounds(count: Any, total: int, tail: float) -> tuple[np.ndarray, np.ndarray]:
    """Return Clopper and Pearson's one-sided bounds on a fraction. Each has the risk `tail`."""
    low = stats.beta.ppf(tail, count, total - count + 1)
    high = stats.beta.isf(tail, count + 1, total - count)
    return np.nan_to_num(low, nan=0), np.nan_to_num(high, nan=1)


def fewest_houses_for_a_verdict(points: int) -> int:
    """Return the fewest test houses whose count could show anything about most homes."""
    return int(np.log(ALPHA / points) / np.log(MOST_HOMES)) + 1


def count_adequate(curve: Curve, rules: SufficiencyCriteria) -> pd.DataFrame:
    """Return, for each point, the test houses in which it is adequate, and bounds on that fraction.

    A point is adequate in a house if its score is useful, and is within the tolerance of the last
    point's. The 5% is shared among the points, because the answer could be any of them.
    """
    scores, (tolerance, least) = _house_scores(curve), _limits(curve, rules)
    points = len(curve.points)
    scores = scores.reshape(len(scores), points)
    count = ((scores >= least) & (scores[:, -1:] - scores <= tolerance)).sum(axis=0)
    figures = count, len(scores), *exact_bounds(count, len(scores), ALPHA / points)
    return pd.DataFrame(dict(zip(COUNTS, figures, strict=True)))


def decide_verdict(curve: Curve, rules: SufficiencyCriteria) -> Verdict:
    """Find the cheapest point that is adequate in most homes, and also adequate on average."""
    scores, (tolerance, least) = _house_scores(curve), _limits(curve, rules)
    last, tail = len(curve.points) - 1, ALPHA / len(curve.points)
    if len(scores) < fewest_houses_for_a_verdict(len(curve.points)):
        return Verdict("cannot_tell")

    def holds_in_most_homes(by_house: np.ndarray) -> np.ndarray:
        return exact_bounds(by_house.sum(axis=0), len(scores), tail)[0] > MOST_HOMES

    is_open = curve.axis.is_open_ended
    if holds_in_most_homes(scores < least).all():
        is_rising = is_open and holds_in_most_homes(scores[:, last] > scores[:, 0] + tolerance)
        return Verdict("more_than", more_than=last) if is_rising else Verdict("none_works")

    counts = count_adequate(curve, rules)
    is_enough = (counts.adequate_low > MOST_HOMES) & _is_adequate_on_average(curve, rules, tail)
    enough, possible = (
        int(found.argmax()) if found.any() else None
        for found in (is_enough, counts.adequate_high >= MOST_HOMES)
    )
    more_than = possible - 1 if possible else None
    # The largest number of houses is always within the tolerance of itself. That does not show
    # that the gains have ended, unless the score has no room left to rise.
    if is_open and enough == last and not holds_in_most_homes(scores[:, last] >= 1 - tolerance):
        kind: Kind = "more_than" if more_than == last - 1 else "cannot_tell"
        return Verdict(kind, enough, possible, more_than)
    return Verdict("cannot_tell" if enough is None else "enough", enough, possible, more_than)


def with_counts(
    curves: pd.DataFrame, scores: pd.DataFrame, rules: SufficiencyCriteria
) -> pd.DataFrame:
    """Add each point's count of adequate houses to the table `curves`."""
    counts = pd.concat(
        curve.points.join(count_adequate(curve, rules)).assign(**curve.keys)
        for curve in curves_of(scores)
    )
    return curves.merge(counts, how="left")


def requirements(scores: pd.DataFrame, rules: SufficiencyCriteria) -> pd.DataFrame:
    """Return the table `requirements`, for the models that have more than one point."""
    rows: dict[tuple[str, ...], dict[str, Any]] = {}
    for curve in curves_of(scores):
        keys, found = curve.keys, decide_verdict(curve, rules)
        which = keys["appliance"], keys["model"], keys["metric"]
        row = rows.setdefault(which, keys | {"points": 0})
        row["points"] += len(curve.points)
        points = curve.points.join(count_adequate(curve, rules))
        at, low, below = (
            points.reindex([-1 if position is None else position]).iloc[0] for position in found[1:]
        )
        row |= {f"{keys['sweep']}_answer": found.kind}
        row |= {f"{keys['sweep']}_{name}": at[name] for name in COUNTS}
        if curve.axis is HOUSES:
            row |= {"houses": at.houses, "houses_low": low.houses, "houses_more_than": below.houses}
        else:
            row |= {"period_s": at.period_s, "samples_per_block": at.samples_per_block}
            row |= {"rate_hz": 1 / at.period_s, "rate_low_hz": 1 / low.period_s}
            row |= {"rate_more_than_hz": 1 / below.period_s, "test_houses": len(curve.scores)}
            classifies = keys["metric"] == "auroc" and len(curve.scores)
            row["best"] = curve.scores.mean(axis=0).max() if classifies else -np.inf

    table = pd.DataFrame(rows.values())
    table = table[table.points >= min(2, table.points.max())]
    # The recommendation rests on the model with the highest AUROC at its own best rate.
    chosen = table.sort_values("best", ascending=False, kind="stable").drop_duplicates("appliance")
    return table.assign(recommended=table.index.isin(chosen.index)).reindex(columns=COLUMNS)


def _limits(curve: Curve, rules: SufficiencyCriteria) -> tuple[float, float]:
    """Return the tolerance and the least useful score."""
    if curve.keys["metric"] == "auroc":
        return rules.auroc_tolerance, rules.least_auroc
    return rules.mae_tolerance, rules.least_skill


def _house_scores(curve: Curve) -> np.ndarray:
    """Return the AUROC or the skill, as (houses, points). An unused appliance has no skill."""
    if curve.keys["metric"] == "auroc":
        return curve.scores
    is_used = curve.baseline_wh > 0
    return np.asarray(1 - curve.scores[is_used] / curve.baseline_wh[is_used, None])


def _is_adequate_on_average(curve: Curve, rules: SufficiencyCriteria, tail: float) -> np.ndarray:
    """Return whether each point's mean is useful and within the tolerance of every other point's.

    The count alone would pass a point that fails very badly in a few of the houses that were seen.
    """
    scores, (tolerance, least) = curve.scores, _limits(curve, rules)
    if curve.keys["metric"] == "mae_wh":
        # Linearise the pooled skill ratio per house (delta method).
        baseline_wh = curve.baseline_wh[:, None]
        gain_wh = baseline_wh - scores
        skill = gain_wh.sum(axis=0) / baseline_wh.sum()
        scores = skill + (gain_wh - skill * baseline_wh) / baseline_wh.mean()
    # Element [i, j] is the upper bound on how far point i is behind point j.
    behind_at_most = bounds(scores[:, None, :] - scores[:, :, None], tail)[1]
    is_useful = bounds(scores, tail)[0] >= least
    return np.asarray(is_useful & (behind_at_most <= tolerance).all(axis=1))
