"""Trains a network on windows of the aggregate, and restores one that was saved."""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import keras
import numpy as np

from nilm_effects.config.households import Training
from nilm_effects.config.plugins import Plugin
from nilm_effects.models.networks.matrix_convolution import for_fast_training
from nilm_effects.models.plugins import builders
from nilm_effects.models.prediction import WindowPredictor
from nilm_effects.models.saved import ModelMetadata, WindowSettings
from nilm_effects.models.training import losses
from nilm_effects.models.training.batches import Batches
from nilm_effects.models.training.loop import Rank, TrainingStepper, optimise
from nilm_effects.models.training.recipes import Fit, Recipe, fine_tuning_recipe, recipe_for
from nilm_effects.models.training.scaling import Scaling
from nilm_effects.models.training.steps import Batch
from nilm_effects.models.window_model import KerasWindowModel, WindowModel
from nilm_effects.preprocessing.rows import Rows
from nilm_effects.registry.models import NETWORKS, NETWORKS_PACKAGE

MIN_RECALL = 0.25  # of the validation rows where the appliance is on


def train(
    fit: Fit, rows: Rows, validation: Rows, label: str, checkpoint: Path | None = None
) -> tuple[WindowPredictor, dict[str, Any]]:
    """Return the network with the weights that did best on `validation`, and a training record.

    `label` names the fit in messages.
    """
    keras.backend.clear_session()
    keras.utils.set_random_seed(fit.seed)
    recipe, window = recipe_for(fit, int(rows.known.sum())), fit.training.window
    model = _build(fit.model, fit.plugin, window, fit.seed, recipe.rank)
    settings = WindowSettings(
        window=window,
        recipe=recipe.name,
        scaling=Scaling.fitted(rows, recipe.name, model.network.gated),
        stride=model.network.stride if recipe.name == "fast" else 1,
    )
    predict = WindowPredictor(model, settings)

    def validate() -> Rank:
        predicted_w = predict(validation.bins, validation.aggregate_w, approximate=True)
        return _rank(predicted_w[:, 0], validation, fit)

    stepper, batches = _prepare(predict, fit, rows, recipe)
    record = optimise(stepper, batches, recipe, label, validate, checkpoint)
    if recipe.rank:
        assert isinstance(model, KerasWindowModel)
        return _with_weights(fit.model, None, fit.seed, settings, model.get_full_weights()), record
    return predict, record


def fine_tune(start: WindowPredictor, fit: Fit, rows: Rows, label: str) -> WindowPredictor:
    """Return a copy of a trained network that has been trained further on these rows."""
    assert isinstance(start.settings, WindowSettings)
    keras.utils.set_random_seed(fit.seed)
    predict = _with_weights(fit.model, fit.plugin, fit.seed, start.settings, start.weights())
    fit = fit._replace(training=Training(window=start.window))
    recipe = fine_tuning_recipe(fit)
    rows = replace(rows, appliance_w=rows.appliance_w.ravel())
    # A network of the paper's recipe keeps its loss, because its outputs are scaled for that loss.
    optimise(*_prepare(predict, fit, rows, recipe), recipe, label)
    return predict


def restore(metadata: ModelMetadata, weights: list[np.ndarray]) -> WindowPredictor:
    """Build a saved network again, and give it the saved weights."""
    assert isinstance(metadata.network, WindowSettings)
    return _with_weights(metadata.model, metadata.plugin, metadata.seed, metadata.network, weights)


def _prepare(
    predict: WindowPredictor, fit: Fit, rows: Rows, recipe: Recipe
) -> tuple[TrainingStepper, Iterator[Batch]]:
    """Return the stepper that trains the predictor's model, and its scaled batches."""
    model, scaling = predict.model, predict.scaling
    threshold = np.array(scaling.targets(fit.threshold_w), "float32")
    batches = (
        (scaling.inputs(aggregate_w), (scaling.targets(target_w), threshold))
        for aggregate_w, target_w in Batches(rows, fit, model.network, recipe)
    )
    if model.network.gated:
        loss = losses.GATE_AND_POWER[predict.recipe]
    else:
        loss = losses.squared_error if predict.recipe == "paper" else losses.error_and_state
    return model.make_stepper(recipe, loss), batches


def _with_weights(
    name: str, plugin: Plugin | None, seed: int, settings: WindowSettings, weights: list[np.ndarray]
) -> WindowPredictor:
    model = _build(name, plugin, settings.window, seed)
    model.set_weights(weights)
    return WindowPredictor(model, settings)


def _build(name: str, plugin: Plugin | None, window: int, seed: int, rank: int = 0) -> WindowModel:
    if plugin:
        return builders.build(plugin, window, seed)
    module = import_module(f"{NETWORKS_PACKAGE}.{name}")
    layers = for_fast_training(module.layers(window, rank)) if rank else module.layers(window)
    return KerasWindowModel(layers, NETWORKS[name], window, (name, window, rank))


def _rank(predicted_w: np.ndarray, validation: Rows, fit: Fit) -> Rank:
    """Rank a checkpoint by its MSE in the paper's recipe, and by its MAE in the fast recipe.

    For a rarely used appliance, always predicting zero often gives the lowest MAE. The fast recipe
    therefore ranks a checkpoint with a very low recall behind all the others.
    """
    predicted_w, truth_w = predicted_w[validation.known], validation.appliance_w[validation.known]
    error_w = predicted_w.astype("float64") - truth_w
    if fit.training.recipe == "paper":
        return False, float(np.mean(error_w**2))
    on = truth_w > fit.threshold_w
    detected = np.sum(on & (predicted_w > fit.threshold_w))
    return bool(detected < MIN_RECALL * on.sum()), float(np.mean(np.abs(error_w)))
