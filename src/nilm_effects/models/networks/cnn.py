"""The networks `cnn1`, `cnn2` and `cnn3`, which have that many layers of convolution."""

from math import ceil

import numpy as np
from keras import KerasTensor as Tensor
from keras import ops
from keras.layers import Dense, Flatten, Layer, ReLU

from nilm_effects.models.networks.initialisers import glorot_uniform
from nilm_effects.models.training.block_recipes import BlockFit

# The fast recipe applies a filter only at every few positions of a long pool.
LEAST_POSITIONS, LONGEST_STRIDE = 8, 4


class PooledConvolution(Layer):
    """A convolution followed by max pooling, which are both padded as with `padding="same"`.

    The maximum is over every `stride`-th position of a pool. The convolution is one matrix product
    with the batch on the last axis. For few channels, a CPU computes that and its gradient several
    times as fast as Keras's two layers.
    """

    def __init__(self, filters: int, width: int, pool: int, stride: int = 1) -> None:
        super().__init__()
        self.filters, self.width, self.pool, self.stride = filters, width, pool, stride

    def build(self, input_shape: tuple[int, int, int]) -> None:
        shape = self.width, input_shape[-1], self.filters
        self.kernel = self.add_weight(shape=shape, initializer=glorot_uniform)
        self.bias = self.add_weight(shape=(self.filters,), initializer="zeros")

    def compute_output_shape(self, input_shape: tuple[int, int, int]) -> tuple[int, int, int]:
        return input_shape[0], ceil(input_shape[1] / self.pool), self.filters

    def call(self, inputs: Tensor) -> Tensor:
        _, samples, channels = inputs.shape
        pools, offsets = ceil(samples / self.pool), range(0, self.pool, self.stride)
        overhang = (pools * self.pool - samples) // 2  # of the first pool, before the first sample
        spanned = ceil((self.pool + self.width - 1) / self.pool)  # by the inputs of one pool
        before = overhang + (self.width - 1) // 2
        after = (pools + spanned - 1) * self.pool - samples - before
        padded = ops.pad(inputs, [(0, 0), (before, after), (0, 0)])
        by_pool = ops.reshape(padded, (-1, pools + spanned - 1, self.pool * channels))
        by_pool = ops.transpose(by_pool, (2, 0, 1))
        # All the inputs of each pool, as (samples * channels, batch, pools).
        spans = ops.concatenate([by_pool[..., i : i + pools] for i in range(spanned)])
        patches = ops.stack([spans[i * channels : (i + self.width) * channels] for i in offsets], 1)

        kernel = ops.transpose(ops.reshape(self.kernel, (-1, self.filters)))
        sums = ops.matmul(kernel, ops.reshape(patches, (self.width * channels, -1)))
        sums = ops.reshape(sums, (self.filters, len(offsets), -1, pools))
        positions = np.add.outer(offsets, np.arange(pools) * self.pool)[:, None] - overhang
        outside = np.where((positions < 0) | (positions >= samples), -np.inf, 0).astype("float32")
        return ops.transpose(ops.max(sums + outside, axis=1), (1, 2, 0)) + self.bias


def block_layers(fit: BlockFit, samples: int) -> list[Layer]:
    """Return the layers. Their sizes are for 900 samples, and shrink with a shorter window."""
    depth, found = len(fit.settings) // 3, []
    for n in range(1, depth + 1):
        shrink = min(samples / 900, 1) if n == 1 else 1
        width, pool = fit.settings[f"width_{n}"], fit.settings[f"pool_{n}"]
        width = min(width, max(3, round(width * shrink)))
        pool, stride = max(1, round(pool * shrink)), 1
        if n == 1 and fit.training.recipe == "fast":
            stride = max(1, min(pool // LEAST_POSITIONS, width, LONGEST_STRIDE))
        found += [
            PooledConvolution(fit.settings[f"filters_{n}"], width, pool, stride),
            ReLU(),  # the same as before the pool, on fewer numbers
        ]
    return [
        *found,
        Flatten(),
        Dense(64, activation="relu", kernel_initializer=glorot_uniform),
        Dense(1, kernel_initializer=glorot_uniform),
    ]
