"""What training and prediction need from a network that takes windows, and its Keras version."""

from collections.abc import Sequence
from typing import Protocol

import keras
import numpy as np

from nilm_effects.models.training.loop import (
    HasWeights,
    TrainingStepper,
    adam,
    assemble,
)
from nilm_effects.models.training.recipes import Recipe
from nilm_effects.models.training.steps import Loss, Stepper, compile_prediction, make_stepper
from nilm_effects.registry.models import Network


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
        self, layers: list[keras.Layer], network: Network, window: int, name: str | None = None
    ) -> None:
        """Models with the same `name` and window share their compiled code."""
        self.layers, self.network, self.window = layers, network, window
        self.graph = name and (name, window)
        self.model = assemble(layers, window + network.run - 1)
        self.predict = compile_prediction(self.model, self.graph)

    def predict_on_batch(self, windows: np.ndarray) -> np.ndarray:
        return self.predict(windows)

    def get_weights(self) -> list[np.ndarray]:
        return self.model.get_weights()

    def set_weights(self, weights: Sequence[np.ndarray]) -> None:
        self.model.set_weights(weights)

    def make_stepper(self, recipe: Recipe, loss: Loss) -> Stepper:
        model = assemble(self.layers, self.window + recipe.run - 1)
        return make_stepper(model, adam(recipe), loss, self.graph and (self.graph, recipe.name))
