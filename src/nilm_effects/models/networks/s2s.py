"""Sequence to sequence: a window of the aggregate in, the power over that window out."""

from keras.layers import Dropout, Lambda, Layer, Reshape

from nilm_effects.models.networks.initialisers import Conv1D, Dense
from nilm_effects.models.networks.sliding_dense import SlidingDense


def layers(window: int, rank: int = 0) -> list[Layer]:
    positions = ((window - 8) // 2 - 6) // 2 - 13  # that the convolutions leave
    return [
        Reshape((window, 1)),
        Conv1D(30, 10, strides=2, activation="relu"),
        Conv1D(30, 8, strides=2, activation="relu"),
        Conv1D(40, 6, activation="relu"),
        Conv1D(50, 5, activation="relu"),
        Dropout(0.2),
        Conv1D(50, 5, activation="relu"),
        Dropout(0.2),
        SlidingDense(1024, positions, rank),
        Lambda(lambda hidden: hidden[0]),
        Dropout(0.2),
        Dense(window),
    ]
