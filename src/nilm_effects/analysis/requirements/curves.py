"""A requirements study's curves. The house is the unit: repeats and seeds are averaged in it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from nilm_effects.analysis.requirements.axes import AXES, Axis
from nilm_effects.registry.models import block_model_of

ZERO, CONSTANT = "always_zero", "constant"
POINT = ["samples_per_block", "period_s", "houses"]
COLUMNS = [
    "appliance",
    "model",
    "sweep",
    *POINT,
    "metric",
    "estimate",
    "low",
    "high",
    "test_houses",
]
# Each house trains the models that the others are tested with, so their scores are not independent.
# Where that is all that varies, as in noise, the mean has twice the variance that it seems to.
SHARED_TRAINING = 2


class Curve(NamedTuple):
    keys: dict[str, Any]  # appliance, model, sweep and metric
    axis: Axis
    points: pd.DataFrame  # the `POINT` columns, from the cheapest to the dearest
    scores: np.ndarray  # (houses, points), for the houses that have a score at every point
    zero_wh: np.ndarray  # by house: the MAE of the zero baseline
    constant_wh: np.ndarray  # by house: the MAE of the training houses' median

    @property
    def baseline_wh(self) -> np.ndarray:
        return np.asarray(np.fmin(self.zero_wh, self.constant_wh))


def curves_of(scores: pd.DataFrame) -> Iterator[Curve]:
    """Yield a curve for each appliance, model and sweep, and each metric that judges the model."""
    for key, rows in scores.groupby(["appliance", "model", "sweep"], sort=False):
        keys = dict(zip(("appliance", "model", "sweep"), key, strict=True))
        axis = AXES[keys["sweep"]]
        cost = axis.amount(rows)
        points = rows[POINT].groupby(cost.to_numpy()).min().reset_index(drop=True)
        baselines = rows.reindex(columns=["mean_wh", "constant_mae_wh"]).groupby(rows.house).mean()
        for metric in block_model_of(keys["model"]).metrics:
            by_house = rows.groupby([rows.house, cost])[metric].mean().unstack().dropna()
            baselines_wh = baselines.loc[by_house.index].to_numpy().T
            yield Curve(keys | {"metric": metric}, axis, points, by_house.to_numpy(), *baselines_wh)


def bounds(values: np.ndarray, tail: float) -> tuple[np.ndarray, np.ndarray]:
    """Return t bounds on the mean over the first axis. Each has the risk `tail`."""
    if len(values) < 2:
        return np.full(values.shape[1:], np.nan), np.full(values.shape[1:], np.nan)
    error = values.std(axis=0, ddof=1) * np.sqrt(SHARED_TRAINING / len(values))
    margin = special.stdtrit(len(values) - 1, 1 - tail) * error
    return values.mean(axis=0) - margin, values.mean(axis=0) + margin


def curves(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the table `curves`. A curve of errors has the two baselines beside it."""
    parts = []
    for curve in curves_of(scores):
        drawn = {curve.keys["model"]: curve.scores}
        if curve.keys["metric"] == "mae_wh":
            for baseline, mae_wh in ((ZERO, curve.zero_wh), (CONSTANT, curve.constant_wh)):
                drawn[baseline] = np.broadcast_to(mae_wh[:, None], curve.scores.shape)
        for model, values in drawn.items():
            low, high = np.clip(
                bounds(values, 0.025), 0, 1 if curve.keys["metric"] == "auroc" else None
            )
            estimate = values.mean(axis=0) if len(values) else np.nan
            figures = {"estimate": estimate, "low": low, "high": high, "test_houses": len(values)}
            parts.append(curve.points.assign(**curve.keys | {"model": model} | figures))
    table = pd.concat(parts)[COLUMNS]  # several models of energy would repeat the baselines
    return table.drop_duplicates(COLUMNS[: COLUMNS.index("estimate")], ignore_index=True)
