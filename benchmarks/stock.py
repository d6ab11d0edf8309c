"""S2P in stock Keras, one window at a time: the speed baseline, and the tests' truth."""

import keras
import numpy as np
from keras.layers import Conv1D, Dense, Dropout, Flatten


def s2p(window: int) -> keras.Model:
    return keras.Sequential(
        [
            keras.Input((window, 1)),
            Conv1D(30, 10, activation="relu"),
            Conv1D(30, 8, activation="relu"),
            Conv1D(40, 6, activation="relu"),
            Conv1D(50, 5, activation="relu"),
            Dropout(0.2),
            Conv1D(50, 5, activation="relu"),
            Dropout(0.2),
            Flatten(),
            Dense(1024, activation="relu"),
            Dropout(0.2),
            Dense(1),
        ]
    )


def windows(values: np.ndarray, window: int) -> np.ndarray:
    """(rows, window, 1): the window centred on each value."""
    padded = np.pad(values, window // 2, mode="edge")
    return np.lib.stride_tricks.sliding_window_view(padded, window)[..., None].copy()
