"""Compiles a network's training step and its prediction, on JAX or on TensorFlow.

We do not use Keras's own `train_on_batch`. At every step it waits for the device and copies the
handle of every variable, which takes as long as the arithmetic of a small network.

On JAX, the weights are arguments of the compiled code. Models with the same `graph`, which is any
hashable description of their layers, optimiser and loss, therefore share that code in one process.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any

import keras
import numpy as np
from keras import KerasTensor as Tensor

Batch = tuple[np.ndarray, Any]  # the inputs, and the arrays that the loss takes as its targets
Loss = Callable[[Any, Tensor], Tensor]  # takes the targets and the outputs
State = list[list[Tensor]]  # the trainable weights, the other weights and the optimiser's variables


@lru_cache(maxsize=32)
def _compiled_functions(graph: Hashable) -> dict[str, Callable[..., Any]]:
    return {}


def _compile_once(
    function: Callable[..., Any], graph: Hashable, **options: Any
) -> Callable[..., Any]:
    """Compile a function with JAX, unless its namesake has been compiled for the same graph."""
    import jax

    known = {} if graph is None else _compiled_functions(graph)
    return known.setdefault(function.__name__, jax.jit(function, **options))


def compile_prediction(
    model: keras.Model, graph: Hashable = None
) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function that applies the model, with its current weights, to one batch."""
    if keras.backend.backend() != "jax":
        model.compile(optimizer=None, jit_compile=False)  # its convolutions are faster without XLA
        return model.predict_on_batch

    def forward(weights: State, inputs: Tensor) -> Tensor:
        return model.stateless_call(*weights, inputs, training=False)[0]

    compiled = _compile_once(forward, graph)
    groups = model.trainable_variables, model.non_trainable_variables
    return lambda inputs: np.asarray(compiled(_values(groups), inputs))


def compile_loss_gradient(loss: Loss) -> Callable[[Any, Tensor], tuple[Tensor, Tensor]]:
    """Return a function that gives the loss and its gradient with respect to the outputs."""
    if keras.backend.backend() == "jax":
        import jax

        return jax.jit(jax.value_and_grad(loss, argnums=1))
    import tensorflow

    def loss_and_gradient(targets: Any, outputs: Tensor) -> tuple[Tensor, Tensor]:
        with tensorflow.GradientTape() as tape:
            tape.watch(outputs)
            value = loss(targets, outputs)
        return value, tape.gradient(value, outputs)

    return tensorflow.function(loss_and_gradient, autograph=False)


def make_stepper(
    model: keras.Model,
    optimizer: keras.Optimizer,
    loss: Loss,
    graph: Hashable = None,
    is_all_dense: bool = False,
) -> "Stepper":
    """Return the back end's stepper. TensorFlow gains from XLA only if the model `is_all_dense`."""
    if keras.backend.backend() == "jax":
        return JaxStepper(model, optimizer, loss, graph)
    return TensorFlowStepper(model, optimizer, loss, is_all_dense)


class Stepper:
    """Takes training steps for a Keras model. See `loop.TrainingStepper` for its methods."""

    def __init__(self, model: keras.Model, optimizer: keras.Optimizer, loss: Loss) -> None:
        optimizer.build(model.trainable_variables)
        self.model, self.optimizer, self.loss = model, optimizer, loss
        self.groups = model.trainable_variables, model.non_trainable_variables, optimizer.variables

    def __call__(self, rate: float, batch: Batch) -> Tensor:
        raise NotImplementedError

    def current_model(self) -> keras.Model:
        self._current_variables()
        return self.model

    def get_state(self) -> list[np.ndarray]:
        return [variable.numpy() for variable in self._current_variables()]

    def set_state(self, arrays: Sequence[np.ndarray]) -> None:
        for variable, values in zip(self._current_variables(), arrays, strict=True):
            variable.assign(values)

    def _current_variables(self) -> list[keras.Variable]:
        return keras.tree.flatten(self.groups)


class TensorFlowStepper(Stepper):
    def __init__(
        self, model: keras.Model, optimizer: keras.Optimizer, loss: Loss, with_xla: bool
    ) -> None:
        import tensorflow

        super().__init__(model, optimizer, loss)

        def step(rate: Tensor, inputs: Tensor, targets: Any) -> Tensor:
            with tensorflow.GradientTape() as tape:
                value = loss(targets, model(inputs, training=True))
            optimizer.learning_rate = rate
            optimizer.apply(tape.gradient(value, model.trainable_variables))
            return value

        self.step = tensorflow.function(step, autograph=False, jit_compile=with_xla)

    def __call__(self, rate: float, batch: Batch) -> Tensor:
        return self.step(np.array(rate, "float32"), *batch)


class JaxStepper(Stepper):
    """Keeps the state outside the variables between steps, so that JAX can update it in place."""

    def __init__(
        self, model: keras.Model, optimizer: keras.Optimizer, loss: Loss, graph: Hashable
    ) -> None:
        super().__init__(model, optimizer, loss)
        self.step = _compile_once(_jax_step(model, optimizer, loss), graph, donate_argnums=0)
        self.state: State | None = None

    def __call__(self, rate: float, batch: Batch) -> Tensor:
        self.state, loss = self.step(self.state or _values(self.groups), np.float32(rate), batch)
        return loss

    def _current_variables(self) -> list[keras.Variable]:
        variables = super()._current_variables()
        if self.state:
            for variable, value in zip(variables, keras.tree.flatten(self.state), strict=True):
                variable.assign(value)
        self.state = None
        return variables


def _jax_step(model: keras.Model, optimizer: keras.Optimizer, loss: Loss) -> Callable[..., Any]:
    """Return a pure function that takes one step, and gives the new state and the loss."""
    import jax

    def take_step(state: State, rate: Tensor, batch: Batch) -> tuple[State, Tensor]:
        (weights, others, slots), (inputs, targets) = state, batch

        def loss_of(weights: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
            outputs, updated = model.stateless_call(weights, others, inputs, training=True)
            return loss(targets, outputs), updated

        (value, others), gradients = jax.value_and_grad(loss_of, has_aux=True)(weights)
        named = zip(optimizer.variables, slots, strict=True)
        slots = [rate if variable.name == "learning_rate" else slot for variable, slot in named]
        weights, slots = optimizer.stateless_apply(slots, gradients, weights)
        return [weights, others, slots], value

    return take_step


def _values(groups: Sequence[Sequence[keras.Variable]]) -> State:
    return [[variable.value for variable in group] for group in groups]
