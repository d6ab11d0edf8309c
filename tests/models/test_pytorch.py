"""A user's PyTorch module in the training loop."""

import importlib.util
import os
import subprocess
import sys

import keras
import numpy as np
import pytest

from nilm_effects.config.households import Training
from nilm_effects.config.plugins import Plugin
from nilm_effects.errors import UserError
from nilm_effects.models.plugins import builders, external, functions
from nilm_effects.models.training.recipes import Fit
from nilm_effects.models.training.window_trainer import train
from nilm_effects.preprocessing.rows import Rows

needs_torch = pytest.mark.skipif(
    not importlib.util.find_spec("torch"), reason="needs PyTorch, which is an optional extra"
)
WINDOW = 9


def house(rows, seed=0):
    """Return a house with a 1 kW load that is on for 8 samples at a time."""
    rng = np.random.default_rng(seed)
    appliance_w = 1000 * (np.convolve(rng.random(rows) < 0.01, np.ones(8), "same") > 0)
    aggregate_w = appliance_w + rng.uniform(100, 400, rows)
    return Rows(np.arange(rows), aggregate_w.astype("f4"), appliance_w.astype("f4"))


def trained(builder, seed=0, checkpoint=None, **training):
    plugin = builders.wrap_builder(builder, {}, WINDOW)
    fit = Fit("mine", seed, Training(window=WINDOW, **training), 60, 20, plugin)
    return train(fit, house(2000), house(300, 1), "test", checkpoint)


def weights_of(result):
    return b"".join(values.tobytes() for values in result[0].weights())


def sequence_network(window):
    from torch import nn

    return nn.Sequential(
        nn.Conv1d(1, 16, 3, padding=1),
        nn.BatchNorm1d(16),
        nn.ReLU(),
        nn.Dropout(0.1),
        nn.Conv1d(16, 1, 1),
    )


def point_network(window):
    from torch import nn

    return nn.Sequential(nn.Flatten(), nn.LazyLinear(32), nn.ReLU(), nn.Linear(32, 1))


@needs_torch
@pytest.mark.parametrize("builder", [sequence_network, point_network])
def test_a_module_learns_a_simple_load(builder):
    predict, _ = trained(builder, epochs=5)
    test = house(1000, 2)
    error_w = predict(test.bins, test.aggregate_w)[:, 0] - test.appliance_w
    assert np.abs(error_w).mean() < 0.5 * test.appliance_w.mean()


@needs_torch
@pytest.mark.parametrize(("recipe", "epochs"), [("fast", 1), ("paper", 10)])
def test_the_same_network_trains_to_the_same_weights_in_keras_and_pytorch(recipe, epochs):
    from torch import nn

    def in_keras(window):
        start = keras.initializers.Constant(0.1)
        dense = keras.layers.Dense(1, kernel_initializer=start, bias_initializer=start)
        return keras.Sequential([keras.layers.Flatten(), dense])

    def in_pytorch(window):
        module = nn.Linear(window, 1)
        for weight in module.parameters():
            nn.init.constant_(weight, 0.1)
        return module

    expected, found = (
        np.concatenate(trained(builder, recipe=recipe, epochs=epochs)[0].weights(), axis=None)
        for builder in (in_keras, in_pytorch)
    )
    assert np.abs(expected - 0.1).max() > 0.003
    np.testing.assert_allclose(found, expected, atol=2e-5)


@needs_torch
def test_the_seed_decides_the_weights_even_if_the_training_is_resumed(interrupt_training, tmp_path):
    expected = weights_of(trained(sequence_network, epochs=0.2))
    assert weights_of(trained(sequence_network, seed=1, epochs=0.2)) != expected

    steps, checkpoint = interrupt_training(), tmp_path / "checkpoint"
    with pytest.raises(KeyboardInterrupt):
        trained(sequence_network, checkpoint=checkpoint, epochs=0.2)
    assert weights_of(trained(sequence_network, checkpoint=checkpoint, epochs=0.2)) == expected
    assert steps[40:] == list(range(40, 51))


@needs_torch
def test_a_faulty_module_is_explained():
    from torch import nn

    class Wrapped(nn.Linear):
        def __init__(self, change):
            super().__init__(WINDOW, 1)
            self.change = change

        def forward(self, inputs):
            return self.change(super().forward(inputs))

    shared = nn.Linear(WINDOW, 1)
    for builder, message in [
        (lambda window: 1 / 0, "failed to build .* ZeroDivisionError"),
        (lambda window: None, "type NoneType"),
        (lambda window: nn.Linear(window, 4), "returns 4 values for each window"),
        (lambda window: nn.Conv1d(window, 1, 1), r"input of shape \(batch, 1, 9\)"),
        (lambda window: nn.ReLU(), "no weights"),
        (lambda window: Wrapped(lambda y: (y, y)), "type tuple"),
        (lambda window: Wrapped(lambda y: y.sum()), "first axis"),
        (lambda window: Wrapped(lambda y: y.detach()), "does not require grad"),
        (lambda window: shared, "same model every time"),
        (shared, "already built"),
    ]:
        with pytest.raises(UserError, match=message):
            trained(builder, epochs=0.1)
    wrong_key = functions.FunctionPlugin(keras="mine.build", function=point_network)
    with pytest.raises(UserError, match="name this function under `torch`"):
        builders.build(wrong_key, WINDOW, 0)


def test_a_missing_pytorch_is_reported_when_a_study_is_planned(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(UserError, match="needs PyTorch, which is not installed"):
        external.source_hash(Plugin(torch="my_models.build"))


ON_TENSORFLOW = """
import keras, runpy, sys
tests = runpy.run_path(sys.argv[1])
tests["test_the_same_network_trains_to_the_same_weights_in_keras_and_pytorch"]("fast", 1)
assert keras.backend.backend() == "tensorflow"
"""


@needs_torch
def test_a_module_trains_while_keras_runs_on_tensorflow():
    environment = os.environ | {"KERAS_BACKEND": "tensorflow"}
    subprocess.run([sys.executable, "-c", ON_TENSORFLOW, __file__], env=environment, check=True)
