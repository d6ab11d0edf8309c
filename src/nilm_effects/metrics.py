"""The metrics, and their one table `METRICS`. A score that cannot be computed is NaN, never 0."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nilm_effects.activations import ActivationRule, Activations, find_activations, is_in_use
from nilm_effects.mae_interval import mae_interval

DAY_S = 86_400
RELATIVE_MAE = "mae_over_mean_power"


@dataclass(frozen=True)
class Comparison:
    """The truth and one model's prediction. Each array has a value for each test row or block."""

    truth_w: np.ndarray
    predicted_w: np.ndarray
    is_on: np.ndarray  # whether the true power is above the threshold
    in_use: np.ndarray  # whether the row lies within a true use
    predicted_in_use: np.ndarray
    weights: np.ndarray | None  # all rows of one true state have the same weight

    @cached_property
    def error_w(self) -> np.ndarray:
        return np.asarray(self.predicted_w - self.truth_w.astype("float64"))

    def mean(self, values: np.ndarray) -> float:
        return float(np.average(values.astype("float64", copy=False), weights=self.weights))


@dataclass(frozen=True)
class SeriesComparison(Comparison):
    """A comparison whose rows are a regular time series, as in a households study."""

    aggregate_w: np.ndarray
    period_s: float
    days: np.ndarray  # the date of each row
    true_uses: Activations
    predicted_uses: Activations

    @cached_property
    def mae_interval(self) -> tuple[float, float]:
        return mae_interval(np.abs(self.predicted_w - self.truth_w), self.days)


def mae(rows: Comparison) -> float:
    return rows.mean(np.abs(rows.error_w))


def mean_power(rows: Comparison) -> float:
    return rows.mean(rows.truth_w)


def rmse(rows: Comparison) -> float:
    return float(rows.mean(rows.error_w**2) ** 0.5)


def nrmse(rows: Comparison) -> float:
    return ratio(rmse(rows), mean_power(rows))


def nde(rows: Comparison) -> float:
    truth_squared = rows.mean(rows.truth_w.astype("float64") ** 2)
    return float(ratio(rows.mean(rows.error_w**2), truth_squared) ** 0.5)


def sae(rows: Comparison) -> float:
    return ratio(abs(rows.mean(rows.error_w)), mean_power(rows))


def precision(rows: Comparison) -> float:
    return ratio(rows.mean(rows.in_use & rows.predicted_in_use), rows.mean(rows.predicted_in_use))


def recall(rows: Comparison) -> float:
    return ratio(rows.mean(rows.in_use & rows.predicted_in_use), rows.mean(rows.in_use))


def f1(rows: Comparison) -> float:
    both = rows.mean(rows.in_use & rows.predicted_in_use)
    return ratio(2 * both, rows.mean(rows.in_use) + rows.mean(rows.predicted_in_use))


def auroc(rows: Comparison) -> float:
    """Return the chance that an on row gets a higher prediction than an off row. Ties count half.

    This equals scikit-learn's `roc_auc_score`, and `benchmarks/library_speed.py` times both.
    """
    when_on, when_off = rows.predicted_w[rows.is_on], np.sort(rows.predicted_w[~rows.is_on])
    below = when_off.searchsorted(when_on, "left") + when_off.searchsorted(when_on, "right")
    return ratio(below.sum() / 2, len(when_on) * len(when_off))


def event_f1(rows: SeriesComparison) -> float:
    """Return the F1 score of whole uses. Each use is matched with at most one that it overlaps."""
    (true_firsts, true_lasts), (firsts, lasts) = rows.true_uses, rows.predicted_uses
    matches, unmatched = 0, 0
    for earliest, true_last in zip(lasts.searchsorted(true_firsts), true_lasts, strict=True):
        candidate = max(earliest, unmatched)
        if candidate < len(firsts) and firsts[candidate] <= true_last:
            matches, unmatched = matches + 1, candidate + 1
    return ratio(2 * matches, len(true_firsts) + len(firsts))


def energy_error(rows: SeriesComparison, span: str) -> float:
    """Return the median over days ("D") or months ("M") of predicted over true energy, minus 1.

    A day or month counts if the appliance was used in it, and the test rows cover half of it.
    """
    dates = rows.days.astype(f"datetime64[{span}]")
    starts, group, sizes = np.unique(dates, return_inverse=True, return_counts=True)
    length_s = ((starts + 1).astype("datetime64[s]") - starts).astype("int64")
    columns = rows.truth_w, rows.predicted_w, rows.in_use
    true, predicted, used = (np.bincount(group, values) for values in columns)
    counts = (used > 0) & (true > 0) & (2 * sizes * rows.period_s >= length_s)
    return float(np.median(predicted[counts] / true[counts]) - 1) if counts.any() else np.nan


def energy_share(rows: SeriesComparison) -> float:
    return ratio(rows.truth_w.sum(dtype="float64"), rows.aggregate_w.sum(dtype="float64"))


class Metric(NamedTuple):
    compute: Callable[[SeriesComparison], float] | None  # None if a later step works it out
    short_name: str = ""  # by default, the report uses the words of the column's name
    full_name: str = ""
    can_be_response: bool = True  # of the regression, which takes its logarithm
    higher_is_better: bool = False


METRICS = {
    "mae": Metric(mae, "MAE", "mean absolute error"),
    "mean_power": Metric(mean_power),
    "rmse": Metric(rmse, "RMSE", "root mean squared error"),
    "nrmse": Metric(nrmse, "NRMSE", "normalised root mean squared error"),
    "nde": Metric(nde, "NDE", "normalised disaggregation error"),
    "sae": Metric(sae, "SAE", "signal aggregate error"),
    "f1": Metric(f1, "F1", "harmonic mean of precision and recall", higher_is_better=True),
    "precision": Metric(precision, higher_is_better=True),
    "recall": Metric(recall, higher_is_better=True),
    "event_f1": Metric(event_f1, "event F1", "F1 score of whole uses", higher_is_better=True),
    "daily_energy_error": Metric(lambda rows: energy_error(rows, "D"), can_be_response=False),
    "monthly_energy_error": Metric(lambda rows: energy_error(rows, "M"), can_be_response=False),
    "mae_low": Metric(lambda rows: rows.mae_interval[0], can_be_response=False),
    "mae_high": Metric(lambda rows: rows.mae_interval[1], can_be_response=False),
    "auroc": Metric(
        auroc,
        "AUROC",
        "area under the receiver operating characteristic curve",
        higher_is_better=True,
    ),
    "activations": Metric(lambda rows: len(rows.true_uses[0])),
    "predicted_activations": Metric(lambda rows: len(rows.predicted_uses[0])),
    "energy_share": Metric(energy_share),
    "mae_common": Metric(None, "common-grid MAE", "mean absolute error on a common time grid"),
    "test_rows": Metric(None),
    RELATIVE_MAE: Metric(None, "relative MAE", "mean absolute error divided by the mean power"),
}
RESPONSES = [column for column, metric in METRICS.items() if metric.can_be_response]


def score(
    truth_w: np.ndarray,
    predicted_w: np.ndarray,
    aggregate_w: np.ndarray,
    bins: np.ndarray,
    period_s: float,
    rule: ActivationRule,
) -> dict[str, float]:
    """Return every score of one model's test rows. `bins` count periods from 1970."""
    is_on = truth_w > rule.threshold_w
    uses = [
        find_activations(bins[on], period_s, rule) for on in (is_on, predicted_w > rule.threshold_w)
    ]
    in_use, predicted_in_use = (is_in_use(bins, own) for own in uses)
    days = ((bins + 0.5) * period_s // DAY_S).astype("int64").astype("datetime64[D]")
    states = is_on, in_use, predicted_in_use
    rows = SeriesComparison(truth_w, predicted_w, *states, None, aggregate_w, period_s, days, *uses)
    return {column: metric.compute(rows) for column, metric in METRICS.items() if metric.compute}


def ratio(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator > 0 else np.nan
