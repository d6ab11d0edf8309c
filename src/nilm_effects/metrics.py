"""Scores of one prediction. One that cannot be computed is NaN, never 0."""

import numpy as np


def score(
    truth_w: np.ndarray,
    predicted_w: np.ndarray,
    aggregate_w: np.ndarray,
    bins: np.ndarray,
    threshold_w: float,
) -> dict[str, float]:
    on, said_on = truth_w > threshold_w, predicted_w > threshold_w
    return (
        errors(truth_w, predicted_w)
        | detection(on, said_on, predicted_w)
        | {
            "activations": activations(bins[on]),
            "predicted_activations": activations(bins[said_on]),
            "energy_share": ratio(truth_w.sum(dtype="float64"), aggregate_w.sum(dtype="float64")),
        }
    )


def errors(
    truth_w: np.ndarray, predicted_w: np.ndarray, weights: np.ndarray | None = None
) -> dict[str, float]:
    truth_w = truth_w.astype("float64")
    error_w = predicted_w - truth_w
    mean_w, truth_squared, bias_w, mae, mse = (
        float(np.average(values, weights=weights))
        for values in (truth_w, truth_w**2, error_w, np.abs(error_w), error_w**2)
    )
    return {
        "mae": mae,
        "mean_power": mean_w,
        "rmse": mse**0.5,
        "nrmse": ratio(mse**0.5, mean_w),
        "nde": ratio(mse, truth_squared) ** 0.5,
        "sae": ratio(abs(bias_w), mean_w),
    }


def detection(
    on: np.ndarray, said_on: np.ndarray, ranking: np.ndarray, weights: np.ndarray | None = None
) -> dict[str, float]:
    """Rows of one state all have the same weight, which therefore does not change the AUROC."""
    both, true, said = (np.average(rows, weights=weights) for rows in (on & said_on, on, said_on))
    return {"f1": ratio(2 * both, true + said), "auroc": _auroc(ranking[on], ranking[~on])}


def ratio(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator > 0 else np.nan


def _auroc(when_on: np.ndarray, when_off: np.ndarray) -> float:
    """The chance that an on row gets more power than an off row; a tie counts half."""
    when_off = np.sort(when_off)
    below = when_off.searchsorted(when_on, "left") + when_off.searchsorted(when_on, "right")
    return ratio(below.sum() / 2, len(when_on) * len(when_off))


def activations(on_bins: np.ndarray) -> int:
    """Runs of neighbouring bins that are on."""
    return int(len(on_bins) - (np.diff(on_bins) == 1).sum())
