"""Our own network: a U-Net over the aggregate, with a gate and a power for each appliance.

It takes (sequences, samples) in watts and gives (sequences, samples, 2 * appliances): the log-odds
that each is on, and then the power of each if it is. Convolutions are written as dense layers over
neighbouring samples, which XLA runs faster on a CPU and the Muon optimiser can work on.
"""

from collections.abc import Sequence
from functools import reduce

import keras
import numpy as np
from keras import KerasTensor as Tensor
from keras import ops
from keras.initializers import Constant
from keras.layers import Dense, Lambda, Reshape

from nilm_effects.models.networks.initialisers import scaled_normal

SIZES = 16  # of a step in power that are told apart,
LARGEST_STEP_W = 3600  # evenly spaced in its square root


def build(channels: Sequence[int], appliances: int) -> keras.Model:
    """Return the network. `channels` has the width of each level, which halves the samples."""
    aggregate_w = keras.Input((None,))
    hidden = _dense(channels[0], 1, name="first")(_apply(_levels, aggregate_w, 15))
    hidden += _dense(channels[0], 8, name="sizes")(_apply(_sizes, aggregate_w, 3 * SIZES))
    skipped = []
    for level, width in enumerate(channels):
        if level:
            skipped.append(hidden)
            hidden = _dense(width, 1)(Reshape((-1, 2 * hidden.shape[-1]))(hidden))
        hidden = _block(hidden)
    for finer in reversed(skipped):
        width = finer.shape[-1]
        hidden = _block(finer + Reshape((-1, width))(_dense(2 * width, 0.2)(hidden)))
    start = Constant(np.repeat([-3, 0.5], appliances))
    outputs = _dense(2 * appliances, 0.02, name="last", bias_initializer=start)(hidden)
    return keras.Model(aggregate_w, outputs)


def _block(hidden: Tensor) -> Tensor:
    width = hidden.shape[-1]
    inner = _dense(width, 2, activation="relu")(_apply(lambda h: _around(h, 1), hidden, 3 * width))
    return hidden + _dense(width, 0.08)(inner)


def _dense(units: int, variance: float, **options: object) -> Dense:
    return Dense(units, kernel_initializer=scaled_normal(variance), **options)


def _apply(function: object, values: Tensor, width: int) -> Tensor:
    return Lambda(function, output_shape=(None, width))(values)


def _levels(aggregate_w: Tensor) -> Tensor:
    """Return the power, its compressed value and its change, at five neighbouring samples."""
    change_w = aggregate_w - _neighbours(aggregate_w, 1)[0]
    parts = aggregate_w / 1000 - 0.5, ops.arcsinh(aggregate_w / 100) - 2, ops.arcsinh(change_w / 50)
    return _around(ops.stack(parts, axis=-1), 2)


def _sizes(aggregate_w: Tensor) -> Tensor:
    """Encode the size of the step up, the step down and the pulse at each sample.

    From the levels alone, a network is slow to learn that 1,400 W is a microwave and 950 W is not.
    """
    before_w, *_, after_w = _neighbours(aggregate_w, 2)
    lowest_w = reduce(ops.minimum, _neighbours(aggregate_w, 4))
    under_pulses_w = ops.max_pool(lowest_w[..., None], 9, 1, "same")[..., 0]
    steps_w = aggregate_w[..., None] - ops.stack([before_w, after_w, under_pulses_w], axis=-1)
    places = SIZES * ops.sqrt(ops.abs(steps_w) / LARGEST_STEP_W)
    nearness = ops.relu(1 - ops.abs(places[..., None] - np.arange(1, SIZES + 1, dtype="float32")))
    return ops.reshape(ops.sign(steps_w)[..., None] * nearness, (*ops.shape(aggregate_w), -1))


def _neighbours(values: Tensor, radius: int) -> list[Tensor]:
    """Return shifted copies of the values, up to `radius` samples each way, with mirrored ends."""
    padded = ops.pad(values, [(0, 0), (radius, radius)], "symmetric")
    return [padded[:, first : first - 2 * radius or None] for first in range(2 * radius + 1)]


def _around(hidden: Tensor, radius: int) -> Tensor:
    padded = ops.pad(hidden, [(0, 0), (radius, radius), (0, 0)])
    parts = [padded[:, first : first - 2 * radius or None] for first in range(2 * radius + 1)]
    return ops.concatenate(parts, axis=-1)
