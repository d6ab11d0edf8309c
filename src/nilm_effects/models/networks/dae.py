"""The denoising autoencoder: every other load in a window of the aggregate is its noise."""

from keras.layers import Flatten, Lambda, Layer, Reshape

from nilm_effects.models.networks.initialisers import Conv1D, Dense
from nilm_effects.models.networks.sliding_dense import SlidingDense


def layers(window: int, rank: int = 0) -> list[Layer]:
    return [
        Reshape((window, 1)),
        Conv1D(8, 4, padding="same"),
        SlidingDense(8 * window, window, rank),
        Lambda(lambda hidden: hidden[0]),
        Dense(128, activation="relu"),
        Dense(8 * window, activation="relu"),
        Reshape((window, 8)),
        Conv1D(1, 4, padding="same"),
        Flatten(),
    ]
