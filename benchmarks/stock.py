"""Networks in stock Keras: the speed baselines, and the tests' truth."""

import keras
import numpy as np
from keras.layers import Conv1D, Dense, Dropout, Flatten, MaxPooling1D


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


def cnn1(samples: int, width: int, filters: int, pool: int) -> keras.Model:
    return keras.Sequential(
        [
            keras.Input((samples, 2)),
            Conv1D(filters, width, padding="same", activation="relu"),
            MaxPooling1D(pool, padding="same"),
            Flatten(),
            Dense(64, activation="relu"),
            Dense(1, activation="sigmoid"),
        ]
    )


def windows(values: np.ndarray, window: int) -> np.ndarray:
    """(rows, window, 1): the window centred on each value."""
    padded = np.pad(values, window // 2, mode="edge")
    return np.lib.stride_tricks.sliding_window_view(padded, window)[..., None].copy()
