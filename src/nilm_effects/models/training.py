"""A network trained on the windows of one house."""

from importlib import import_module
from typing import Any, NamedTuple

import keras
import numpy as np

from nilm_effects.models import NETWORKS, losses
from nilm_effects.models.batches import batches
from nilm_effects.models.loop import Rank, assemble, optimise, prepare
from nilm_effects.models.prediction import Predictor
from nilm_effects.models.recipes import Fit, recipe_for
from nilm_effects.models.scaling import Scaling
from nilm_effects.signals.rows import Rows


class Trained(NamedTuple):
    predict: Predictor
    record: dict[str, Any]


def train(fit: Fit, rows: Rows, validation: Rows, label: str) -> Trained:
    """Keeps the weights that did best on `validation`. `label` names the fit in messages."""
    keras.backend.clear_session()
    keras.utils.set_random_seed(fit.seed)
    recipe = recipe_for(fit, int(rows.known.sum()))
    scaling = Scaling.fitted(rows, recipe.name)
    window = fit.training.window
    layers = import_module(f"nilm_effects.models.{fit.model}").layers(window)
    model = assemble(layers, window + recipe.run - 1)
    fast = losses.error_and_state(fit.threshold_w / scaling.unit_w)
    prepare(model, recipe, losses.squared_error if recipe.name == "paper" else fast)
    predict = Predictor(layers, NETWORKS[fit.model], window, scaling)

    def validate() -> Rank:
        return _rank(predict(validation, rough=True), validation, fit)

    scaled = ((scaling.inputs(x), scaling.targets(y)) for x, y in batches(rows, fit, recipe))
    return Trained(predict, optimise(model, scaled, recipe, label, validate))


def _rank(predicted_w: np.ndarray, validation: Rows, fit: Fit) -> Rank:
    """Lower is better: the MSE for the paper's recipe, and the MAE for the fast one.

    Saying zero often has the lowest MAE for a rare appliance, so the fast recipe puts weights that
    find next to no activations behind any that find some.
    """
    predicted_w, truth_w = predicted_w[validation.known], validation.appliance_w[validation.known]
    error_w = predicted_w.astype("float64") - truth_w
    if fit.training.recipe == "paper":
        return False, float(np.mean(error_w**2))
    on = truth_w > fit.threshold_w
    found = np.sum(on & (predicted_w > fit.threshold_w))
    return bool(4 * found < on.sum()), float(np.mean(np.abs(error_w)))
