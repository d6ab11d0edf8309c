"""The one training loop, for every network and both recipes."""

from collections.abc import Callable, Iterable
from typing import Any

import keras
import numpy as np

from nilm_effects.errors import UserError
from nilm_effects.models.recipes import Recipe
from nilm_effects.progress import Progress

Rank = tuple[bool, float]  # lower is better; the number is the validation error


def assemble(layers: list[keras.Layer], *shape: int) -> keras.Model:
    inputs = outputs = keras.Input(shape)
    for layer in layers:
        outputs = layer(outputs)
    return keras.Model(inputs, outputs)


def prepare(model: keras.Model, recipe: Recipe, loss: object) -> None:
    if recipe.name == "paper":
        optimizer = keras.optimizers.Adam(recipe.learning_rate)
    else:
        warm_up = recipe.steps // 20 + 1
        schedule = keras.optimizers.schedules.CosineDecay(
            recipe.learning_rate / warm_up,
            max(recipe.steps - warm_up, 1),
            warmup_target=recipe.learning_rate,
            warmup_steps=warm_up,
        )
        optimizer = keras.optimizers.Adam(schedule, beta_2=0.99, global_clipnorm=1.0)
    model.compile(optimizer, loss, jit_compile=False)  # XLA is slower for these on a CPU


def optimise(
    model: keras.Model,
    batches: Iterable[tuple[np.ndarray, np.ndarray]],
    recipe: Recipe,
    label: str,
    validate: Callable[[], Rank] | None = None,
) -> dict[str, Any]:
    """Keeps the weights that `validate` ranks best, or else the last. `label` is for messages."""
    progress = Progress(label)
    best: tuple[Rank, int, list[np.ndarray]] | None = None
    for step, (inputs, targets) in enumerate(batches, start=1):
        require_finite(model.train_on_batch(inputs, targets), label, step)
        if validate and (step % recipe.steps_per_validation == 0 or step == recipe.steps):
            rank = validate()
            require_finite(rank[1], label, step)
            if best is None or rank < best[0]:
                best = rank, step, model.get_weights()
        progress.reached(step / recipe.steps)

    record = {"recipe": recipe.name, "windows": recipe.windows, "steps": step}
    if best is None:
        return record
    (_, error), kept_step, weights = best
    model.set_weights(weights)
    return record | {"kept_step": kept_step, "validation_error": error}


def require_finite(value: float, label: str, step: int) -> None:
    if not np.isfinite(value):
        raise UserError(
            f"{label}: the training diverged at step {step}, so it has no score. Check that the "
            "readings are in watts and that `max_power_w` removes impossible ones, or try "
            "other `seeds`."
        )
