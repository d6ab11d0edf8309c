"""Trains a network on blocks. A sweep has thousands of fits, which share compiled models."""

from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

import keras
import numpy as np
from scipy.special import expit

from nilm_effects.models.training import losses
from nilm_effects.models.training.block_recipes import BlockFit, recipe_for
from nilm_effects.models.training.loop import adam, assemble, optimise, require_finite
from nilm_effects.models.training.recipes import Recipe
from nilm_effects.models.training.steps import compile_prediction, make_stepper
from nilm_effects.preprocessing.blocks.storage import Blocks
from nilm_effects.registry.models import BLOCK_MODELS

PREDICTION_BATCH = 256


def train(
    fit: BlockFit, houses: list[Blocks], threads: int, label: str, checkpoint: Path | None = None
) -> Callable[[Blocks], np.ndarray]:
    """Return a function that gives each block's log-odds of being on, or its energy in Wh."""
    kind, recipe = BLOCK_MODELS[fit.model], recipe_for(fit, len(houses))
    # The spread of the training houses' aggregate, taken together.
    means, deviations = np.array(
        [[b.metadata["means"][0], b.metadata["deviations"][0]] for b in houses]
    ).T
    deviation_w = float(np.sqrt(np.mean(deviations**2) + np.var(means)))

    def inputs(blocks: Blocks) -> np.ndarray:
        windows = blocks.read_windows()
        if kind.sees == "scaled":
            return windows / deviation_w
        mean, deviation = (
            np.tile(blocks.metadata[of][: windows.shape[2]], (windows.shape[1], 1))
            for of in ("means", "deviations")
        )
        windows -= mean.astype("float32")
        windows /= deviation.astype("float32")
        return windows

    energy_wh = np.concatenate([blocks.energy_wh for blocks in houses])
    unit_wh = float(np.sqrt(np.mean(energy_wh**2))) or 1.0
    targets = np.c_[np.concatenate([blocks.on for blocks in houses]), energy_wh / unit_wh]
    windows = np.concatenate([inputs(blocks) for blocks in houses])
    log_odds = float(np.mean([np.log(b.counts[1] / b.counts[0]) for b in houses]))
    model, graph = build(fit, windows.shape[1:]), repr((fit._replace(seed=0), windows.shape[1:]))
    stepper = make_stepper(model, adam(recipe), losses.state_and_energy(recipe.name), graph)
    batches = _batches(windows, targets.astype("float32"), recipe, fit.seed)
    optimise(stepper, batches, recipe, label, checkpoint=checkpoint)
    predict_batch = compile_prediction(model, graph)

    def predict(blocks: Blocks) -> np.ndarray:
        outputs = []
        for first in range(0, len(blocks.rows), PREDICTION_BATCH):
            # The last batch is filled up, since a new shape would be compiled anew.
            rows = np.arange(first, first + PREDICTION_BATCH) % len(blocks.rows)
            outputs.append(predict_batch(inputs(blocks[rows])))
        predicted = np.concatenate(outputs)[: len(blocks.rows)]
        require_finite(predicted.sum(), label, recipe.steps)
        if "mae_wh" not in kind.metrics:
            return predicted[:, 0]
        logit, energy = predicted.T
        if recipe.name == "fast":
            # It learnt from as many on blocks as off, so its gate is moved back to the training
            # houses' true odds. It is then open or shut, as a little of every block adds up.
            energy = np.where(logit > -log_odds, energy / expit(np.maximum(logit, -log_odds)), 0)
        return np.asarray(np.maximum(energy, 0) * unit_wh)

    return predict


def _batches(
    windows: np.ndarray, targets: np.ndarray, recipe: Recipe, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield shuffled epochs in batches. The surplus of the last batch has NaN targets."""
    rng, needed = np.random.default_rng(seed), recipe.steps * recipe.batch
    order = np.concatenate([rng.permutation(len(windows)) for _ in range(0, needed, len(windows))])
    for first in range(0, needed, recipe.batch):
        rows = order[first : first + recipe.batch]
        wanted = targets[rows]
        wanted[recipe.windows - first :] = np.nan
        yield windows[rows], wanted


def build(fit: BlockFit, shape: tuple[int, ...]) -> keras.Model:
    keras.backend.clear_session(free_memory=False)
    keras.utils.set_random_seed(fit.seed)
    module = import_module(BLOCK_MODELS[fit.model].modules[-1])
    return assemble(module.block_layers(fit, shape[0]), *shape)
