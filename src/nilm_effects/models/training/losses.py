"""The loss functions, in the scaled units of the outputs. A NaN target is ignored."""

from functools import partial

from keras import KerasTensor as Tensor
from keras import ops

from nilm_effects.models.training.steps import Loss

# A window network's targets, and the target above which the appliance is on.
WindowTargets = tuple[Tensor, Tensor]


def squared_error(targets: WindowTargets, output: Tensor) -> Tensor:
    return mean_of_known(lambda target, output: ops.square(output - target), targets[0], output)


def error_and_state(targets: WindowTargets, output: Tensor) -> Tensor:
    """Absolute error, plus a cross-entropy that reads the output's sign as on or off.

    Squared error leaves a few watts of offset while the appliance is off, and absolute error alone
    lets a rare appliance's output settle at zero. The cross-entropy pushes off rows well below
    zero, where the floor makes them exactly 0, and keeps pulling on rows above it. It is capped
    for off rows, or it would outweigh the error and hold every doubtful activation near zero.
    """
    target, threshold = targets

    def each(target: Tensor, output: Tensor) -> Tensor:
        on = target > threshold
        error = ops.where(on, output, ops.relu(output)) - target
        state = ops.softplus(4 * ops.where(on, -output, ops.minimum(output, 0.25)))
        return ops.abs(error) + 0.02 * ops.square(error) + state

    return mean_of_known(each, target, output)


def gate_and_power(recipe: str, targets: WindowTargets, output: Tensor) -> Tensor:
    """Return the loss of a gated network, whose last axis has the log-odds and the power."""
    target, threshold = targets

    def each(target: Tensor, output: Tensor) -> Tensor:
        logit, power = ops.unstack(output, 2, axis=-1)
        on = ops.cast(target > threshold, output.dtype)
        if recipe == "paper":
            return cross_entropy(on, logit) + ops.square(power * ops.sigmoid(logit) - target)
        return cross_entropy(on, logit) + on * ops.abs(power - target)

    return mean_of_known(each, target, output)


GATE_AND_POWER: dict[str, Loss] = {
    name: partial(gate_and_power, name) for name in ("fast", "paper")
}


def cross_entropy(on: Tensor, logit: Tensor) -> Tensor:
    return ops.softplus(logit) - on * logit


def state_and_energy(recipe: str) -> Loss:
    """Return the loss for blocks: the cross-entropy of the state, plus any error of the energy."""
    size = ops.square if recipe == "paper" else ops.abs

    def both(target: Tensor, output: Tensor) -> Tensor:
        loss = mean_of_known(cross_entropy, target[:, 0], output[:, 0])
        if output.shape[1] == 1:
            return loss
        return loss + mean_of_known(lambda a, b: size(a - b), target[:, 1], output[:, 1])

    return both


def mean_of_known(loss: Loss, target: Tensor, output: Tensor) -> Tensor:
    unknown = ops.isnan(target)
    weight = 1 - ops.cast(unknown, output.dtype)
    losses = loss(ops.where(unknown, 0.0, target), output)
    return ops.sum(weight * losses) / ops.maximum(ops.sum(weight), 1.0)
