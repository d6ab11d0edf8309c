"""A convolution whose kernel is a matrix, because Keras's Muon optimiser works only on matrices."""

import numpy as np
from keras import KerasTensor as Tensor
from keras import ops
from keras.layers import Conv1D, Dropout, Layer


def for_fast_training(layers: list[Layer]) -> list[Layer]:
    """Return the layers without dropout, and with convolutions that Muon can train."""
    return [
        MatrixConvolution(layer) if isinstance(layer, Conv1D) else layer
        for layer in layers
        if not isinstance(layer, Dropout)
    ]


class MatrixConvolution(Layer):
    """Computes the same as `original`, with a kernel of shape (width * channels, filters)."""

    def __init__(self, original: Conv1D) -> None:
        super().__init__()
        self.filters, (self.width,) = original.filters, original.kernel_size
        self.strides, self.padding = original.strides, original.padding
        self.activation, self.initialiser = original.activation, original.kernel_initializer

    def build(self, input_shape: tuple[int, int, int]) -> None:
        self.kernel_shape = self.width, input_shape[-1], self.filters
        self.kernel = self.add_weight(
            (self.width * input_shape[-1], self.filters),
            lambda shape, dtype: np.reshape(self.initialiser(self.kernel_shape, dtype), shape),
        )
        self.bias = self.add_weight((self.filters,), "zeros", name="bias")

    def get_full_weights(self) -> list[np.ndarray]:
        """Return the kernel and the bias as the original layer has them."""
        kernel, bias = self.get_weights()
        return [kernel.reshape(self.kernel_shape), bias]

    def call(self, values: Tensor) -> Tensor:
        kernel = ops.reshape(self.kernel, self.kernel_shape)
        return self.activation(ops.conv(values, kernel, self.strides, self.padding) + self.bias)
