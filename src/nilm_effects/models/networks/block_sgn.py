"""The subtask gated network for blocks. It gives the log-odds of being on, and the gated energy."""

from collections.abc import Callable

from keras import KerasTensor as Tensor
from keras import ops
from keras.layers import Conv1D, Dense, Flatten, Layer

from nilm_effects.models.networks.initialisers import scaled_normal
from nilm_effects.models.networks.sgn import CONVOLUTIONS, CONVOLUTIONS_LOSE
from nilm_effects.models.training.block_recipes import BlockFit
from nilm_effects.models.training.loop import through

FAST_POSITIONS = 60  # the fast recipe's convolutions have a stride of 2 until so few are left
FAST_RANK = 64  # of its dense layer, which is the product of two thin matrices
HE_NORMAL = scaled_normal(2)


def block_layers(fit: BlockFit, samples: int) -> list[Callable[[Tensor], Tensor]]:
    subnetworks = [_subnetwork(samples, fit.training.recipe == "fast") for _ in range(2)]

    def apply(inputs: Tensor) -> Tensor:
        logit, energy = (through(subnetwork, inputs) for subnetwork in subnetworks)
        return ops.concatenate([logit, energy * ops.sigmoid(logit)], axis=-1)

    return [apply]


def _subnetwork(samples: int, is_fast: bool) -> list[Layer]:
    found, positions = [], samples
    for filters, width in CONVOLUTIONS:
        stride = 2 if is_fast and positions > FAST_POSITIONS else 1
        padding = "same" if samples <= CONVOLUTIONS_LOSE or positions < width else "valid"
        found.append(
            Conv1D(filters, width, stride, padding, activation="relu", kernel_initializer=HE_NORMAL)
        )
        positions = found[-1].compute_output_shape((1, positions, 1))[1]
    found.append(Flatten())
    if is_fast:
        found.append(Dense(FAST_RANK, use_bias=False, kernel_initializer=scaled_normal(1)))
    return [
        *found,
        Dense(1024, activation="relu", kernel_initializer=HE_NORMAL),
        Dense(1, kernel_initializer=HE_NORMAL),
    ]
