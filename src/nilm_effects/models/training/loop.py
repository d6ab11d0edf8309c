"""The one training loop, for every network and both recipes."""

import time
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import keras
import numpy as np
from keras import KerasTensor as Tensor

from nilm_effects.errors import UserError
from nilm_effects.models import archive
from nilm_effects.models.training.recipes import Recipe
from nilm_effects.models.training.steps import Batch
from nilm_effects.progress import Progress

Rank = tuple[bool, float]  # whether the recall is too low, and the validation error
CHECK_LOSS_EVERY = 20  # steps; reading the loss makes us wait for the device
CHECKPOINT_EVERY_S = 30


class HasWeights(Protocol):
    def get_weights(self) -> list[np.ndarray]: ...

    def set_weights(self, weights: Sequence[np.ndarray]) -> None: ...


class TrainingStepper(Protocol):
    """A model together with its optimiser, in any framework."""

    def __call__(self, rate: float, batch: Batch) -> Any:
        """Take one step at this learning rate, and return the loss as a scalar."""

    def current_model(self) -> HasWeights:
        """Bring the model's weights up to date with the steps taken, and return the model."""

    def get_state(self) -> list[np.ndarray]:
        """Return every array that is needed to resume the training."""

    def set_state(self, arrays: Sequence[np.ndarray]) -> None:
        """Restore the arrays that `get_state` returned."""


class Best(NamedTuple):
    """The weights with the lowest rank so far."""

    rank: Rank
    step: int
    weights: list[np.ndarray]


def through(layers: Sequence[Callable[[Tensor], Tensor]], values: Tensor) -> Tensor:
    """Apply the layers in order."""
    for layer in layers:
        values = layer(values)
    return values


def assemble(layers: Sequence[Callable[[Tensor], Tensor]], *shape: int) -> keras.Model:
    """Return a model that applies the layers in order to inputs of shape (batch, *shape)."""
    inputs = keras.Input(shape)
    return keras.Model(inputs, through(layers, inputs))


def adam(recipe: Recipe) -> keras.Optimizer:
    """Return the Adam optimiser of a recipe. Its learning rate is set at each step."""
    settings = {"beta_2": 0.99, "global_clipnorm": 1.0} if recipe.name == "fast" else {}
    return keras.optimizers.Adam(**settings)


def muon(recipe: Recipe, with_adam: list[str]) -> keras.Optimizer:
    """Return the Muon optimiser of a recipe. Weights whose path matches `with_adam` get AdamW."""
    optimizer = keras.optimizers.Muon(
        weight_decay=recipe.weight_decay,
        adam_weight_decay=recipe.weight_decay,
        adam_beta_2=0.99,
        momentum=0.9,
        ns_steps=4,
        global_clipnorm=1.0,
        exclude_layers=with_adam,
    )
    optimizer.exclude_from_weight_decay(var_names=["bias"])
    return optimizer


def optimise(
    stepper: TrainingStepper,
    batches: Iterable[Batch],
    recipe: Recipe,
    label: str,
    validate: Callable[[], Rank] | None = None,
    checkpoint: Path | None = None,
) -> dict[str, Any]:
    """Train a model, and return a record of the training. `label` names the fit in messages.

    The model ends with the weights that `validate` ranks lowest, or else with those of the last
    step. Resuming from the `checkpoint` file gives the same result as an uninterrupted training.
    """
    done, best = _resume(stepper, checkpoint) if checkpoint else (0, None)
    saved = time.monotonic()
    for step, batch in enumerate(islice(batches, done, None), start=done + 1):
        loss = stepper(recipe.rate(step), batch)
        is_last = step == recipe.steps
        if step == done + 1:  # the first step is mostly compilation, so it is not timed
            progress = Progress(label)
        if step % CHECK_LOSS_EVERY == 0 or is_last:
            require_finite(float(loss), label, step)
            progress.reached((step - done) / (recipe.steps - done))
        if validate and (step % recipe.steps_per_validation == 0 or is_last):
            model = stepper.current_model()
            rank = validate()
            require_finite(rank[1], label, step)
            if best is None or rank < best.rank:
                best = Best(rank, step, model.get_weights())
        if checkpoint and time.monotonic() - saved > CHECKPOINT_EVERY_S:
            _save(stepper, step, best, checkpoint)
            saved = time.monotonic()

    model = stepper.current_model()
    record = {"recipe": recipe.name, "windows": recipe.windows, "steps": recipe.steps}
    if best is None:
        return record
    model.set_weights(best.weights)
    return record | {"kept_step": best.step, "validation_error": best.rank[1]}


def require_finite(value: float, label: str, step: int) -> None:
    """Raise an error that says the training diverged, if `value` is NaN or infinite."""
    if not np.isfinite(value):
        raise UserError(
            f"{label}: the training diverged by step {step}, so it has no score. Check that the "
            "readings are in watts and that `max_power_w` removes impossible ones, or try "
            "other `seeds`."
        )


def _save(stepper: TrainingStepper, step: int, best: Best | None, path: Path) -> None:
    metadata = {"step": step, "best": best and best[:2]}
    archive.write(path, metadata, stepper.get_state() + (best.weights if best else []))


def _resume(stepper: TrainingStepper, path: Path) -> tuple[int, Best | None]:
    """Restore a checkpoint, and return the number of steps done and the best weights so far."""
    try:
        metadata, arrays = archive.read(path)
    except UserError:  # there is no usable checkpoint
        return 0, None
    count = len(stepper.get_state())
    stepper.set_state(arrays[:count])
    if not metadata["best"]:
        return metadata["step"], None
    (has_low_recall, error), step = metadata["best"]
    return metadata["step"], Best((has_low_recall, error), step, arrays[count:])
