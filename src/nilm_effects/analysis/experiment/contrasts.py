"""The paired effect of each level on a score. The house is the unit, and effects are log ratios."""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from nilm_effects.analysis.inference.confidence_intervals import ALPHA, holm
from nilm_effects.analysis.scores import CASE
from nilm_effects.metrics import METRICS
from nilm_effects.registry.factors import CONTROL, Factor

Levels = Mapping[str, list[str]]  # by factor, as `scores.csv` writes them
CASE_AND_MODEL = [*CASE, "model"]
CONTRAST = [*CASE_AND_MODEL, "factor", "level"]
PAIR = [*CONTRAST, "house", "fold", "control_score", "score", "log_ratio", "effect_pct"]
FEWEST_HOUSES = 3  # for a statement about houses in general
FEWEST_FOLDS = 3  # to estimate how much the houses that share a trained model have in common
LARGEST_RATIO = 100  # a score of 0 counts as this many times smaller than the other one


class PairedTest(NamedTuple):
    """A mean log ratio, with its 95% interval and its two-sided p-value."""

    effect: float
    low: float
    high: float
    p: float


def log_ratio(score: np.ndarray, control: np.ndarray) -> np.ndarray:
    """Return the logarithm of `score` over `control`, which is finite even if one of them is 0.

    Dropping such a house would hide the largest effects, such as an F1 score that falls to 0.
    """
    floor = np.maximum(np.maximum(score, control) / LARGEST_RATIO, np.finfo(float).tiny)
    return np.asarray(np.log(np.maximum(score, floor) / np.maximum(control, floor)))


def as_percent(log_ratios: np.ndarray) -> np.ndarray:
    return np.asarray(100 * np.expm1(np.minimum(log_ratios, 100)))


def select_control(scores: pd.DataFrame, name: str, factor: Factor) -> pd.DataFrame:
    """Return the rows that a factor's levels are compared with."""
    if factor.has_control:
        return scores[(scores.factor == name) & (scores.level == CONTROL)]
    return scores[scores.factor.isna()]


def pair_scores(
    scores: pd.DataFrame, factors: Mapping[str, Factor], levels: Levels, response: str
) -> pd.DataFrame:
    """Return a row for each contrast and house. Seeds are averaged first, and then partners."""
    keys, parts = [*CASE_AND_MODEL, "house"], []
    scores = scores.fillna({"donor": "", "fold": 0})
    for name, own in levels.items():
        control = select_control(scores, name, factors[name]).groupby(keys)[response].mean()
        for level in own:
            rows = scores[(scores.factor == name) & (scores.level == level)]
            score = rows.groupby([*keys, "fold", "donor"], sort=False)[response].mean()
            pairs = score.rename("score").reset_index()
            pairs = pairs.join(control.rename("control_score"), on=keys).dropna()
            pairs["log_ratio"] = log_ratio(pairs.score.to_numpy(), pairs.control_score.to_numpy())
            pairs = pairs.drop(columns="donor").groupby(keys, sort=False).mean()
            parts.append(pairs.reset_index().assign(factor=name, level=level))
    table = pd.concat(parts, ignore_index=True)
    return table.assign(effect_pct=as_percent(table.log_ratio.to_numpy(float)))[PAIR]


def paired_t_test(log_ratios: np.ndarray, folds: np.ndarray) -> PairedTest:
    """Test whether the mean of the houses' log ratios is 0.

    Houses of one fold share a trained model, and so its luck. If a cluster-robust standard error
    with the folds as clusters gives a wider interval, that one is used.
    """
    houses = len(log_ratios)
    effect = float(log_ratios.mean()) if houses else np.nan
    if houses < FEWEST_HOUSES:
        return PairedTest(effect, np.nan, np.nan, np.nan)
    if not np.ptp(log_ratios):
        return PairedTest(effect, effect, effect, float(effect == 0))
    groupings = [np.arange(houses)]
    if len(np.unique(folds)) >= FEWEST_FOLDS:
        groupings.append(np.unique(folds, return_inverse=True)[1])
    margins, p_values = [], []
    for group in groupings:
        sums = np.bincount(group, log_ratios - effect)
        error = max(np.sqrt(len(sums) / (len(sums) - 1) * (sums**2).sum()) / houses, 1e-300)
        margins.append(special.stdtrit(len(sums) - 1, 1 - ALPHA / 2) * error)
        p_values.append(2 * special.stdtr(len(sums) - 1, -abs(effect) / error))
    return PairedTest(effect, effect - max(margins), effect + max(margins), max(p_values))


def contrast_houses(
    pairs: pd.DataFrame,
    scores: pd.DataFrame,
    factors: Mapping[str, Factor],
    levels: Levels,
    response: str,
) -> pd.DataFrame:
    """Return the table `contrasts`. Holm's correction covers all of its rows."""
    by_contrast = dict(iter(pairs.groupby(CONTRAST)))
    worse_sign = -1 if METRICS[response].higher_is_better else 1
    cases = scores[CASE_AND_MODEL].drop_duplicates().itertuples(index=False)
    rows = []
    for case, name in product(cases, levels):
        for level in levels[name]:
            own = by_contrast.get(key := (*case, name, level), pairs[:0])
            log_ratios = own.log_ratio.to_numpy(float)
            *effect, p = paired_t_test(log_ratios, own.fold.to_numpy())
            rows.append(
                dict(zip(CONTRAST, key, strict=True))
                | dict(
                    zip(
                        ["effect_pct", "low_pct", "high_pct"],
                        as_percent(np.array(effect)),
                        strict=True,
                    )
                )
                | {
                    "p": p,
                    "houses": len(own),
                    "houses_worse": np.count_nonzero(worse_sign * log_ratios > 0),
                    "houses_better": np.count_nonzero(worse_sign * log_ratios < 0),
                    "response": response,
                    "compared_with": CONTROL if factors[name].has_control else "unchanged",
                }
            )
    table = pd.DataFrame(rows)
    p_study = holm(table.p.to_numpy(float))
    table.insert(table.columns.get_loc("houses"), "p_study", p_study)
    table.insert(table.columns.get_loc("houses"), "supported", p_study < ALPHA)
    return table
