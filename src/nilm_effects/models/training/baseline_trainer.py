"""Fits the baselines that have no network: a constant, and combinatorial optimisation.

Both predict each row from that row's aggregate alone, and neither needs Keras.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy.cluster.vq import kmeans

from nilm_effects.models.saved import BaselineSettings, ModelMetadata, NetworkSettings
from nilm_effects.models.training.recipes import Fit
from nilm_effects.preprocessing.rows import Rows

ON_STATES = 2  # of the appliance, as in NILMTK
RESIDUAL_STATES = range(1, 9)  # the validation rows choose among these numbers
MAX_CLUSTERED_ROWS = 20_000


@dataclass
class NearestState:
    """Predicts the appliance's power in the state of the house that is nearest to the aggregate."""

    totals_w: np.ndarray  # the aggregate in each state, in ascending order
    appliance_w: np.ndarray  # the appliance's power in each state
    settings: NetworkSettings = field(default_factory=BaselineSettings)
    receptive_field: int = 1
    stride: int = 1

    def __call__(self, bins: np.ndarray, aggregate_w: np.ndarray) -> np.ndarray:
        midpoints_w = (self.totals_w[:-1] + self.totals_w[1:]) / 2
        return self.appliance_w[midpoints_w.searchsorted(aggregate_w), None].astype("float32")

    def with_scores(self, bins: np.ndarray, aggregate_w: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the watts, which are also its only score of being on."""
        return (self(bins, aggregate_w),) * 2

    def weights(self) -> list[np.ndarray]:
        return [self.totals_w, self.appliance_w]


def train(
    fit: Fit, rows: Rows, validation: Rows, label: str, checkpoint: Path | None = None
) -> tuple[NearestState, dict[str, Any]]:
    """Return the fitted baseline, and a record that is empty because no training steps are run."""
    method = {"constant": _fit_constant, "co": _fit_combinations}[fit.model]
    return method(rows[rows.known], validation[validation.known], fit.threshold_w), {}


def restore(metadata: ModelMetadata, weights: list[np.ndarray]) -> NearestState:
    states_w = np.array(weights, "float64")
    if states_w.ndim != 2 or not states_w.size or not np.isfinite(states_w).all():
        raise ValueError("these are not the states of a baseline")
    totals_w, appliance_w = states_w
    return NearestState(totals_w, appliance_w)


def _fit_constant(rows: Rows, validation: Rows, threshold_w: float) -> NearestState:
    """Always predict the median power, which is the constant with the lowest MAE."""
    median_w = np.median(np.r_[rows.appliance_w, validation.appliance_w])
    return NearestState(np.zeros(1), np.array([median_w], "float64"))


def _fit_combinations(rows: Rows, validation: Rows, threshold_w: float) -> NearestState:
    """Fit combinatorial optimisation (Hart, 1992), with the residual load as a second appliance."""
    is_on = rows.appliance_w > threshold_w
    own_w = np.r_[
        _find_states(rows.appliance_w[~is_on], 1), _find_states(rows.appliance_w[is_on], ON_STATES)
    ]
    residual_w = rows.aggregate_w - rows.appliance_w

    def combine(residual_states: int) -> NearestState:
        others_w = _find_states(residual_w, residual_states)
        totals_w = np.add.outer(own_w, others_w).ravel()
        order = np.argsort(totals_w, kind="stable")
        return NearestState(totals_w[order], np.repeat(own_w, len(others_w))[order])

    def validate(model: NearestState) -> float:
        predicted_w = model(validation.bins, validation.aggregate_w)[:, 0]
        return float(np.abs(predicted_w - validation.appliance_w).mean())

    return min(map(combine, RESIDUAL_STATES), key=validate)


def _find_states(power_w: np.ndarray, count: int) -> np.ndarray:
    """Return up to `count` typical powers, by k-means from evenly spaced starting points."""
    if not len(power_w):
        return np.empty(0)
    sample_w = np.sort(power_w)[:: 1 + len(power_w) // MAX_CLUSTERED_ROWS].astype("float64")
    if count == 1:  # SciPy would take a single starting point for the number of clusters
        return np.array([sample_w.mean()])
    low_w, high_w = np.quantile(sample_w, [0.01, 0.99])
    start_w = np.linspace(low_w, high_w, count)
    centres_w, _ = kmeans(sample_w[:, None], start_w[:, None])
    return np.asarray(centres_w[:, 0])
