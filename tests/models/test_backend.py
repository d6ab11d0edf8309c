import os

import pytest

from nilm_effects.models.training import backend


@pytest.fixture
def machine(monkeypatch):
    """Return a function that pretends only these packages are installed."""

    def install(*packages, **environment):
        monkeypatch.setattr(backend, "find_spec", lambda name: name in packages)
        monkeypatch.setattr(os, "environ", environment)
        return environment

    return install


@pytest.mark.parametrize("installed", backend.BACKENDS)
def test_a_machine_with_one_back_end_uses_it(machine, installed):
    environment = machine(installed)
    assert backend.choose() == environment["KERAS_BACKEND"] == installed


def test_a_machine_with_both_back_ends_uses_jax(machine):
    machine(*backend.BACKENDS)
    assert backend.choose() == "jax"


def test_the_users_own_back_end_comes_first(machine):
    machine(*backend.BACKENDS, KERAS_BACKEND="tensorflow")
    assert backend.choose() == "tensorflow"
