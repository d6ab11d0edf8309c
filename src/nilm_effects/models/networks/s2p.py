"""Sequence to point: a window of the aggregate in, the power at its centre out.

The layers take a run of R neighbouring windows at once, as one row of `window + R - 1`
samples, and give R outputs. R = 1 is the plain network, and the weights are the same for any R.
"""

import keras
from keras import ops
from keras.layers import Dropout, Layer, Reshape

from nilm_effects.models.networks.initialisers import Conv1D, Dense
from nilm_effects.models.networks.sliding_dense import SlidingDense

CONVOLUTIONS_LOSE = 29  # samples, since none is padded


def layers(window: int, rank: int = 0) -> list[Layer]:
    return [
        Reshape((-1, 1)),
        Conv1D(30, 10, activation="relu"),
        Conv1D(30, 8, activation="relu"),
        Conv1D(40, 6, activation="relu"),
        Conv1D(50, 5, activation="relu"),
        Dropout(0.2),
        Conv1D(50, 5, activation="relu"),
        Dropout(0.2),
        SlidingDense(1024, window - CONVOLUTIONS_LOSE, rank),
        Dropout(0.2, noise_shape=(1, None, None)),  # neighbouring windows share one mask
        Dense(1),
        keras.layers.Lambda(lambda power: ops.transpose(power[..., 0])),
    ]
