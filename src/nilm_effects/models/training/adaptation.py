"""Fine-tunes a trained network on a few labelled days of a new house, if that lowers its error."""

from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from nilm_effects.models.saved import Predictor
from nilm_effects.models.training.recipes import Fit
from nilm_effects.preprocessing.rows import Rows

LEAST_ON_ROWS = 3  # in each part, for an appliance to be learnt from these days
ON_W = 10  # above an appliance's least power
MOST_WORSE = 1.05  # times its earlier MAE, that one appliance may have if the others gain more


def adapt(
    model: Predictor, fit: Fit, labelled: Rows, label: str
) -> tuple[Predictor, dict[str, Any]]:
    """Return the fine-tuned network and a record, or `model` itself if fine-tuning does not help.

    A trial learns from two thirds of the rows and is judged on the rest. Only if it beats `model`
    there is the network fine-tuned on all of them. Both parts must show the appliance running,
    because a network that has forgotten it would look good on days without it.
    """
    truth_w = labelled.appliance_w.reshape(len(labelled.bins), -1)
    is_checked, is_learnt = _choose_checked_rows(truth_w)
    if not is_learnt.any():
        return model, {"fine_tuned": False, "reason": "the appliance ran too little in these days"}

    # The network's own predictions stand in for the other appliances, so that it keeps them.
    before_w = model(labelled.bins, labelled.aggregate_w)
    targets_w = np.where(is_learnt, truth_w, before_w).astype("float32")
    rows, trainer = replace(labelled, appliance_w=targets_w), import_module(fit.network.trainer)
    trial = trainer.fine_tune(model, fit, rows[~is_checked], f"{label} (trial)")
    before, after = (
        np.nanmean(np.abs(predicted_w - truth_w)[is_checked][:, is_learnt], axis=0, dtype="float64")
        for predicted_w in (before_w, trial(rows.bins, rows.aggregate_w))
    )
    record = {"mae_before": before.tolist(), "mae_after": after.tolist()}
    if after.sum() < before.sum() and (after <= MOST_WORSE * before).all():
        return trainer.fine_tune(model, fit, rows, label), record | {"fine_tuned": True}
    return model, record | {"fine_tuned": False, "reason": "it did not lower the error"}


def _choose_checked_rows(truth_w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a mask of one third of the rows, and of the appliances that run in and outside it.

    The third with the most such appliances is chosen, or the last of those that are equal.
    """
    is_on = truth_w > np.fmin.reduce(truth_w) + ON_W
    thirds = np.arange(len(truth_w)) * 3 // len(truth_w)
    on_rows = np.array([is_on[thirds == third].sum(axis=0) for third in range(3)])
    runs_in_both = np.minimum(on_rows, on_rows.sum(axis=0) - on_rows) >= LEAST_ON_ROWS
    best = max((2, 1, 0), key=lambda third: runs_in_both[third].sum())
    return thirds == best, runs_in_both[best]
