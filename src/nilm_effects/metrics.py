"""Scores of one prediction. One that cannot be computed is NaN, never 0."""

import numpy as np


def score(
    truth_w: np.ndarray,
    predicted_w: np.ndarray,
    aggregate_w: np.ndarray,
    bins: np.ndarray,
    threshold_w: float,
) -> dict[str, float]:
    truth_w, predicted_w = truth_w.astype("float64"), predicted_w.astype("float64")
    error_w = predicted_w - truth_w
    on, said_on = truth_w > threshold_w, predicted_w > threshold_w
    rmse = float(np.sqrt(np.mean(error_w**2)))
    return {
        "mae": float(np.abs(error_w).mean()),
        "mean_power": float(truth_w.mean()),
        "rmse": rmse,
        "nrmse": _ratio(rmse, truth_w.mean()),
        "nde": _ratio(rmse, np.sqrt(np.mean(truth_w**2))),
        "sae": _ratio(abs(error_w.sum()), truth_w.sum()),
        "f1": _ratio(2 * (on & said_on).sum(), on.sum() + said_on.sum()),
        "auroc": _auroc(predicted_w[on], predicted_w[~on]),
        "activations": _activations(on, bins),
        "predicted_activations": _activations(said_on, bins),
        "energy_share": _ratio(truth_w.sum(), aggregate_w.sum(dtype="float64")),
    }


def _ratio(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator > 0 else np.nan


def _auroc(when_on: np.ndarray, when_off: np.ndarray) -> float:
    """The chance that an on row gets more power than an off row; a tie counts half."""
    when_off = np.sort(when_off)
    below = when_off.searchsorted(when_on, "left") + when_off.searchsorted(when_on, "right")
    return _ratio(below.sum() / 2, len(when_on) * len(when_off))


def _activations(on: np.ndarray, bins: np.ndarray) -> int:
    """Runs of neighbouring bins that are on."""
    return int(on.sum() - (np.diff(bins[on]) == 1).sum())
