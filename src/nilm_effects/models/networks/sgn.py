"""The subtask gated network (Shin et al., AAAI 2019): the power, gated by the state."""

from collections.abc import Callable

from keras import KerasTensor as Tensor
from keras import ops
from keras.layers import Conv1D, Dense, Layer

from nilm_effects.models.networks.initialisers import scaled_normal
from nilm_effects.models.networks.matrix_convolution import for_fast_training
from nilm_effects.models.networks.sliding_dense import SlidingDense
from nilm_effects.models.training.loop import through

CONVOLUTIONS = [(30, 10), (30, 8), (40, 6), (50, 5), (50, 5), (50, 5)]  # filters and width
CONVOLUTIONS_LOSE = 33  # samples, since none is padded
INITIALISER = scaled_normal(2)  # He's


def layers(window: int, rank: int = 0) -> list[Callable[[Tensor], Tensor]]:
    """Return the layers for a run of windows, as in `s2p`.

    They give the log-odds and the power, as (batch, windows, 2).
    """
    subnetworks = [_subnetwork(window, rank) for _ in range(2)]

    def apply(run: Tensor) -> Tensor:
        outputs = [through(subnetwork, run[..., None]) for subnetwork in subnetworks]
        return ops.transpose(ops.concatenate(outputs, axis=-1), (1, 0, 2))

    return [apply]


def _subnetwork(window: int, rank: int) -> list[Layer]:
    found = [
        *(
            Conv1D(*size, activation="relu", kernel_initializer=INITIALISER)
            for size in CONVOLUTIONS
        ),
        SlidingDense(1024, window - CONVOLUTIONS_LOSE, rank, INITIALISER),
        Dense(1, kernel_initializer=INITIALISER),
    ]
    return for_fast_training(found) if rank else found
