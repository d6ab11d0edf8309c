"""The wide dense layer that has most of the weights of `s2p`, `s2s`, `dae` and `sgn`."""

from functools import reduce

import numpy as np
from keras import KerasTensor as Tensor
from keras import ops
from keras.layers import Layer

from nilm_effects.models.networks.initialisers import Initialiser, glorot_uniform


class SlidingDense(Layer):
    """Flatten and a ReLU dense layer, applied to every `width` neighbouring positions.

    Takes (batch, positions, channels) and gives (windows, batch, units). That is a
    cross-correlation, which costs a tenth as much in the frequency domain. The axes are ordered
    so that no large array is ever transposed.

    With a `rank`, the kernel is the product of two thin matrices, which are faster to train.
    """

    def __init__(
        self, units: int, width: int, rank: int = 0, initialiser: Initialiser = glorot_uniform
    ) -> None:
        super().__init__()
        self.units, self.width, self.rank, self.initialiser = units, width, rank, initialiser

    def build(self, input_shape: tuple[int, int, int]) -> None:
        shape = (self.width * input_shape[-1], self.rank or self.units)
        self.kernel = self.add_weight(shape, self.initialiser)
        if self.rank:
            self.second_factor = self.add_weight((self.rank, self.units), glorot_uniform)
        self.bias = self.add_weight((self.units,), "zeros", name="bias")

    def get_full_weights(self) -> list[np.ndarray]:
        """Return the kernel and the bias of the same layer without a `rank`."""
        *factors, bias = self.get_weights()
        return [reduce(np.matmul, factors), bias]

    def compute_output_shape(self, input_shape: tuple[int, int, int]) -> tuple[int, int, int]:
        return input_shape[1] - self.width + 1, input_shape[0], self.units

    def call(self, features: Tensor) -> Tensor:
        _, positions, channels = features.shape
        if positions == self.width:
            sums = ops.matmul(ops.reshape(features, (-1, positions * channels)), self.kernel)
        else:
            sums = self._correlate(features)
        sums = ops.reshape(sums, (positions - self.width + 1, -1, self.kernel.shape[1]))
        if self.rank:
            sums = ops.matmul(sums, self.second_factor)
        return ops.relu(sums + self.bias)

    def _correlate(self, features: Tensor) -> Tensor:
        _, positions, channels = features.shape
        forward, inverse = real_dft(positions)
        frequencies = len(forward) // 2

        weights = ops.matmul(forward[:, : self.width], ops.reshape(self.kernel, (self.width, -1)))
        weights = ops.reshape(weights, (frequencies, 2 * channels, -1))

        spectrum = ops.matmul(forward, ops.reshape(ops.moveaxis(features, 1, 0), (positions, -1)))
        real, imag = ops.unstack(ops.reshape(spectrum, (frequencies, 2, -1, channels)), 2, axis=1)
        # The product with the weights' conjugate, real rows above imaginary rows.
        pairs = ops.concatenate(
            [ops.concatenate([real, imag], axis=2), ops.concatenate([imag, -real], axis=2)], axis=1
        )
        product = ops.reshape(ops.matmul(pairs, weights), (2 * frequencies, -1))
        return ops.matmul(inverse[: positions - self.width + 1], product)


def real_dft(length: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the real DFT and its inverse as matrices, with two rows for each frequency."""
    basis = np.fft.rfft(np.eye(length), axis=0)
    forward = np.stack([basis.real, basis.imag], axis=1).reshape(-1, length)
    unit = np.eye(len(basis))
    parts = [np.fft.irfft(part * unit, n=length, axis=0) for part in (1, 1j)]
    inverse = np.stack(parts, axis=2).reshape(length, -1)
    return forward.astype("float32"), inverse.astype("float32")
