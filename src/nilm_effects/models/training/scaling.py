"""Converts between watts and a network's inputs and outputs."""

from typing import Any, NamedTuple

import numpy as np

from nilm_effects.preprocessing.rows import Rows


class Scaling(NamedTuple):
    compress: bool  # take the square root, so that a small load is visible next to a large one
    input_mean: float
    input_std: float
    zero_w: float  # the power that an output of 0 stands for
    unit_w: float  # the power that an increase of 1 in the output stands for

    @classmethod
    def fitted(cls, rows: Rows, recipe: str, gated: bool) -> "Scaling":
        """Return the scaling for a recipe. `rows` must be the training rows only."""
        appliance_w = rows.appliance_w[rows.known]
        unit_w = max(float(appliance_w.std()), 1.0)
        if recipe == "paper":  # in a gated network, a closed gate must mean 0 W
            return cls(False, 1800, 600, 0 if gated else float(appliance_w.mean()), unit_w)
        roots = _signed_sqrt(rows.aggregate_w)
        return cls(True, float(roots.mean()), float(roots.std()) or 1.0, 0, unit_w)

    def inputs(self, aggregate_w: Any) -> Any:
        values = _signed_sqrt(aggregate_w) if self.compress else aggregate_w
        return (values - self.input_mean) / self.input_std

    def targets(self, appliance_w: Any) -> Any:
        return (appliance_w - self.zero_w) / self.unit_w

    def watts(self, outputs: np.ndarray) -> np.ndarray:
        return np.maximum(outputs * self.unit_w + self.zero_w, 0).astype("float32")


def _signed_sqrt(power_w: Any) -> Any:
    return power_w / (abs(power_w) + 1e-6) ** 0.5  # the aggregate is negative during solar export
