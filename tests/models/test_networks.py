import os
from importlib import import_module

import jax
import keras
import numpy as np
import pytest
import stock

from nilm_effects.models.networks.matrix_convolution import for_fast_training
from nilm_effects.models.prediction import WindowPredictor
from nilm_effects.models.saved import WindowSettings
from nilm_effects.models.training import backend
from nilm_effects.models.training.loop import assemble
from nilm_effects.models.training.scaling import Scaling
from nilm_effects.models.window_model import KerasWindowModel
from nilm_effects.registry.models import NETWORKS


def layers(name, window):
    keras.utils.set_random_seed(0)
    return import_module(f"nilm_effects.models.networks.{name}").layers(window)


@pytest.mark.parametrize(
    ("name", "count"), [("s2p", 3_623_449), ("s2s", 447_099), ("dae", 831_801)]
)
def test_parameter_counts_are_those_of_nilmtk_contrib(name, count):
    assert assemble(layers(name, 99), 99).count_params() == count


@pytest.mark.parametrize(("window", "run"), [(99, 59), (99, 1), (31, 4), (41, 12)])
def test_shared_s2p_has_the_outputs_and_gradients_of_the_plain_one(window, run):
    rng = np.random.default_rng(0)
    keras.utils.set_random_seed(0)
    plain, shared = stock.s2p(window), assemble(layers("s2p", window), window + run - 1)
    weights = [w + rng.normal(0, 0.01, w.shape) for w in plain.get_weights()]
    runs = rng.normal(size=(3, window + run - 1)).astype("f4")
    windows = np.lib.stride_tricks.sliding_window_view(runs, window, axis=1).reshape(-1, window, 1)
    target = rng.normal(size=3 * run).astype("f4")

    found = []
    for model, inputs in ((plain, windows), (shared, runs)):
        model.set_weights(weights)

        def loss_of(weights, model=model, inputs=inputs):
            outputs = model.stateless_call(weights, model.non_trainable_variables, inputs)[
                0
            ].ravel()
            return ((outputs - target) ** 2).mean(), outputs

        gradients, outputs = jax.jit(jax.grad(loss_of, has_aux=True))(model.get_weights())
        found.append([outputs, *gradients])
    for right, ours in zip(*found, strict=True):
        assert np.linalg.norm(right) > 0
        assert np.linalg.norm(ours - right) < 1e-3 * np.linalg.norm(right)


@pytest.mark.parametrize("name", [name for name, network in NETWORKS.items() if network.rank])
def test_two_factors_multiply_out_to_the_published_network(name):
    network, module = NETWORKS[name], import_module(f"nilm_effects.models.networks.{name}")
    window = network.least_window
    thin = KerasWindowModel(for_fast_training(module.layers(window, 5)), network, window)
    full = KerasWindowModel(module.layers(window), network, window)
    rng = np.random.default_rng(0)
    thin.set_weights([w + rng.normal(0, 0.01, w.shape) for w in thin.get_weights()])
    full.set_weights(thin.get_full_weights())
    inputs = rng.normal(0, 3, (4, window + network.run - 1)).astype("f4")
    right = thin.predict_on_batch(inputs)
    assert right.std(axis=0).min() > 1e-4
    np.testing.assert_allclose(full.predict_on_batch(inputs), right, atol=1e-5, rtol=1e-3)


def test_shared_sgn_has_the_outputs_of_one_window_at_a_time():
    network, run = layers("sgn", 37), np.random.default_rng(0).normal(size=(1, 45)).astype("f4")
    windows = np.lib.stride_tricks.sliding_window_view(run[0], 37)
    right = np.asarray(assemble(network, 37)(windows))[:, 0]
    assert np.ptp(right, axis=0).min() > 0.1
    np.testing.assert_allclose(assemble(network, 45)(run)[0], right, atol=1e-4)


@pytest.mark.parametrize("name", ["dae", "s2p", "s2s", "window_gru"])
def test_prediction_is_that_of_a_loop_over_each_stretchs_windows(name, monkeypatch):
    monkeypatch.setattr("nilm_effects.models.prediction.BATCH_RUNS", 2)
    monkeypatch.setattr("nilm_effects.models.prediction.BATCH_WINDOWS", 50)
    window = NETWORKS[name].least_window
    half, network = window // 2, layers(name, window)
    settings = WindowSettings(window=window, recipe="fast", scaling=Scaling(False, 0, 1, 100, 10))
    predict = WindowPredictor(KerasWindowModel(network, NETWORKS[name], window), settings)
    one_at_a_time = assemble(network, window)
    stretches = [np.random.default_rng(n).normal(0, 3, n).astype("f4") for n in (130, 1, 20)]

    right, before = [], window - 1 if name == "window_gru" else half
    for values in stretches:
        padded, said = np.pad(values, (before, window), "edge"), [[] for _ in values]
        centres = range(len(values)) if name != "dae" else range(half, len(values) + half, window)
        outputs = np.asarray(one_at_a_time(np.stack([padded[c : c + window] for c in centres])))
        for centre, output in zip(centres, outputs, strict=True):
            for row, value in enumerate(output, centre - len(output) // 2):
                if 0 <= row < len(values):
                    said[row].append(value)
        right += [100 + 10 * np.mean(row) for row in said]

    ours = predict(np.r_[0:130, 131, 200:220], np.concatenate(stretches))
    assert np.ptp(right) > 0.02
    np.testing.assert_allclose(ours[:, 0], right, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "name", [None, "XLA_CLIENT_MEM_FRACTION", "XLA_PYTHON_CLIENT_MEM_FRACTION"]
)
def test_jax_accepts_our_memory_limit_or_the_users_own(monkeypatch, name):
    from jaxlib.xla_client import generate_pjrt_gpu_plugin_options

    environment = {key: value for key, value in os.environ.items() if "MEM_FRACTION" not in key}
    monkeypatch.setattr(os, "environ", environment | ({name: "0.25"} if name else {}))
    backend.start.__wrapped__(1)
    assert generate_pjrt_gpu_plugin_options()["memory_fraction"] == (0.25 if name else 0.5)
