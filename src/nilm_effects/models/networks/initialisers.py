"""Draws initial weights with NumPy, from the seed that `keras.utils.set_random_seed` sets.

Keras's own initialisers have the same distributions, but on JAX they are compiled for each shape of
weights. That takes longer than compiling the whole training step.
"""

from collections.abc import Callable
from functools import partial
from math import prod

import numpy as np
from keras import layers

Initialiser = Callable[..., np.ndarray]  # takes the shape of the weights


def glorot_uniform(shape: tuple[int, ...], dtype: str = "float32") -> np.ndarray:
    limit = np.sqrt(6 / (prod(shape[:-2]) * (shape[-2] + shape[-1])))
    return np.random.uniform(-limit, limit, shape).astype(dtype)


# Keras's layers, with their usual distribution of initial weights.
Conv1D = partial(layers.Conv1D, kernel_initializer=glorot_uniform)
Dense = partial(layers.Dense, kernel_initializer=glorot_uniform)


def scaled_normal(gain: float) -> Initialiser:
    """Return an initialiser whose variance is `gain` over the number of inputs. He's has gain 2."""

    def draw(shape: tuple[int, ...], dtype: str = "float32") -> np.ndarray:
        return np.random.normal(0, np.sqrt(gain / prod(shape[:-1])), shape).astype(dtype)

    return draw
