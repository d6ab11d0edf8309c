"""The one training loop, for every network and both recipes."""

from importlib import import_module
from typing import Any, NamedTuple

import keras
import numpy as np

from nilm_effects.errors import UserError
from nilm_effects.models import NETWORKS, losses
from nilm_effects.models.batches import batches
from nilm_effects.models.prediction import Predictor, assemble
from nilm_effects.models.recipes import Fit, Recipe, recipe_for
from nilm_effects.models.scaling import Scaling
from nilm_effects.progress import Progress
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
    _compile(model, recipe, fit.threshold_w / scaling.unit_w)
    predict = Predictor(layers, NETWORKS[fit.model], window, scaling)

    progress = Progress(label)
    best: tuple[tuple[bool, float], int, list[np.ndarray]] | None = None
    for step, (aggregate_w, target_w) in enumerate(batches(rows, fit, recipe), start=1):
        loss = model.train_on_batch(scaling.inputs(aggregate_w), scaling.targets(target_w))
        _require_finite(loss, label, step)
        if step % recipe.steps_per_validation == 0 or step == recipe.steps:
            rank = _rank(predict(validation, rough=True), validation, fit)
            _require_finite(rank[1], label, step)
            if best is None or rank < best[0]:
                best = rank, step, model.get_weights()
        progress.reached(step / recipe.steps)

    assert best is not None
    (_, error), kept_step, weights = best
    model.set_weights(weights)
    record = {"recipe": recipe.name, "windows": recipe.windows, "steps": step}
    return Trained(predict, record | {"kept_step": kept_step, "validation_error": error})


def _compile(model: keras.Model, recipe: Recipe, threshold: float) -> None:
    loss: losses.Loss
    if recipe.name == "paper":
        optimizer, loss = keras.optimizers.Adam(recipe.learning_rate), losses.squared_error
    else:
        warm_up = recipe.steps // 20 + 1
        schedule = keras.optimizers.schedules.CosineDecay(
            recipe.learning_rate / warm_up,
            max(recipe.steps - warm_up, 1),
            warmup_target=recipe.learning_rate,
            warmup_steps=warm_up,
        )
        optimizer = keras.optimizers.Adam(schedule, beta_2=0.99, global_clipnorm=1.0)
        loss = losses.error_and_state(threshold)
    model.compile(optimizer, loss, jit_compile=False)  # XLA is slower for these on a CPU


def _rank(predicted_w: np.ndarray, validation: Rows, fit: Fit) -> tuple[bool, float]:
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


def _require_finite(value: float, label: str, step: int) -> None:
    if not np.isfinite(value):
        raise UserError(
            f"{label}: the training diverged at step {step}, so it has no score. Check that the "
            "readings are in watts and that `max_power_w` removes impossible ones, or try "
            "other `seeds`."
        )
