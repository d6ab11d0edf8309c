"""What training and prediction need from a network that takes windows, and its Keras version."""

from collections.abc import Hashable, Sequence
from itertools import chain
from typing import Protocol

import keras
import numpy as np

from nilm_effects.models.training.loop import (
    HasWeights,
    TrainingStepper,
    adam,
    assemble,
    muon,
)
from nilm_effects.models.training.recipes import Recipe
from nilm_effects.models.training.steps import Loss, Stepper, compile_prediction, make_stepper
from nilm_effects.registry.models import Network

LEAST_FOR_MUON = 11  # rows and columns of a matrix; the narrow first and last layers get Adam


class WindowModel(HasWeights, Protocol):
    """A network in any framework that maps windows of the scaled aggregate to scaled power."""

    network: Network

    def predict_on_batch(self, windows: np.ndarray) -> np.ndarray:
        """Return the outputs for inputs of shape (batch, window + network.run - 1)."""

    def make_stepper(self, recipe: Recipe, loss: Loss) -> TrainingStepper:
        """Return a stepper that trains this model's weights."""


class KerasWindowModel:
    """Keras layers as a `WindowModel`. Training and prediction share the layers' weights."""

    def __init__(
        self, layers: list[keras.Layer], network: Network, window: int, graph: Hashable = None
    ) -> None:
        """Models with the same `graph` share their compiled code. See `steps.py`."""
        self.layers, self.network, self.window = layers, network, window
        self.graph = graph
        self.model = assemble(layers, window + network.run - 1)
        self.predict = compile_prediction(self.model, self.graph)

    def predict_on_batch(self, windows: np.ndarray) -> np.ndarray:
        return self.predict(windows)

    def get_weights(self) -> list[np.ndarray]:
        return self.model.get_weights()

    def get_full_weights(self) -> list[np.ndarray]:
        """Return the weights of the same network, with each pair of factors multiplied out."""
        by_layer = (
            getattr(layer, "get_full_weights", layer.get_weights)() for layer in self.model.layers
        )
        return list(chain(*by_layer))

    def set_weights(self, weights: Sequence[np.ndarray]) -> None:
        self.model.set_weights(weights)

    def make_stepper(self, recipe: Recipe, loss: Loss) -> Stepper:
        model = assemble(self.layers, self.window + recipe.run - 1)
        graph = self.graph and (
            self.graph,
            recipe.name,
            recipe.optimiser,
            recipe.weight_decay,
            loss,
        )
        if recipe.optimiser == "adam":
            return make_stepper(model, adam(recipe), loss, graph)
        weights = model.trainable_variables
        narrow = [f"^{weight.path}$" for weight in weights if min(weight.shape) < LEAST_FOR_MUON]
        return make_stepper(model, muon(recipe, narrow), loss, graph)
