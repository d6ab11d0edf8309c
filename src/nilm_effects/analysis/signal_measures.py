"""Measures of the signal itself, which are columns of `scores.csv` and can be regression terms."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from nilm_effects import names
from nilm_effects.metrics import DAY_S, ratio

MEASURES = ["unmetered_pct", "appliance_to_noise_db", "uses_per_day"]


def measure_noise(
    truth_w: np.ndarray, aggregate_w: np.ndarray, others_w: Iterable[np.ndarray]
) -> dict[str, float]:
    """Return the measures of the noise, which is the part of the aggregate that no plug meters.

    `others_w` are the other plugs. Where one of them is unknown, its load counts as noise.
    """
    metered_w = sum(map(np.nan_to_num, others_w), truth_w.astype("float64"))
    noise = np.maximum(aggregate_w - metered_w, 0).sum()
    over_noise = ratio(truth_w.sum(dtype="float64"), noise)
    return {
        "unmetered_pct": 100 * ratio(noise, np.maximum(aggregate_w, 0).sum(dtype="float64")),
        "appliance_to_noise_db": 10 * np.log10(over_noise) if over_noise > 0 else np.nan,
    }


def uses_per_day(uses: float, rows: int, period_s: float) -> float:
    return ratio(uses * DAY_S, rows * period_s)


def load_terms(
    terms: list[str] | None,
    load_characteristics: Callable[[list[str] | None], pd.DataFrame],
    measures: pd.DataFrame,
) -> pd.DataFrame:
    """Return the `terms` by house. Those that are not columns of `measures` are characteristics.

    With no `terms`, this is every characteristic and no measure.
    """
    known = {names.key(name): name for name in measures}
    chosen = [known[key] for key in dict.fromkeys(map(names.key, terms or ())) if key in known]
    if not (terms and chosen):
        return load_characteristics(terms)
    rest = [term for term in terms if names.key(term) not in known]
    if not rest:
        return measures[chosen]
    homes, by_key = load_characteristics(rest), measures[chosen].rename(index=names.house_key)
    return homes.join(by_key.reindex(homes.index.map(names.house_key)).set_axis(homes.index))


def measures_by_house(scores: pd.DataFrame) -> pd.DataFrame:
    """Return each house's mean of every measure over these scores, with the houses in order."""
    means = scores.groupby("house")[MEASURES].mean().rename_axis(None)
    return means.loc[sorted(means.index, key=names.natural)]


def has_measures(homes: pd.DataFrame) -> bool:
    """Return whether any term is a measure, whose value in a house depends on the appliance."""
    return any(name in homes for name in MEASURES)


def with_own_measures(homes: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """Return `homes` with the measures of only these scores, such as those of one appliance."""
    own = [name for name in MEASURES if name in homes and scores[name].notna().any()]
    return homes.assign(**scores.groupby("house")[own].mean()) if own else homes
