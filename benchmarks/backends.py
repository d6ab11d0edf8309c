"""Processor seconds of each network's fast recipe under TensorFlow and JAX, with one thread.

    .venv/bin/python benchmarks/backends.py

The start of a real fit on a simulated house is timed, and the rest projected from its steps.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from importlib import import_module
from unittest.mock import patch

from s2p_speed import simulated_house

from nilm_effects.config.households import Training
from nilm_effects.models.training import backend
from nilm_effects.models.training.recipes import Fit, Recipe
from nilm_effects.registry.models import NETWORKS

WARM = 21  # the loop waits for the device after every 20 steps


def measure(model: str) -> None:
    fit, parts = Fit(model, 0, Training(), 60, 20), simulated_house(30)
    parts = parts.with_columns(None) if model == "fcn" else parts
    steps, marks = 20 * (fit.network.steps // 1000 + 1), []

    def rate(recipe: Recipe, step: int) -> float:
        marks.extend([time.process_time()] * (step in (WARM, WARM + steps)))
        if len(marks) == 2:
            raise KeyboardInterrupt
        return 0.001

    trainer, began = (
        import_module(fit.network.trainer),
        time.process_time(),
    )
    with patch.object(Recipe, "rate", rate), suppress(KeyboardInterrupt):
        trainer.train(fit, parts.train, parts.validation, model)
    step_s = (marks[1] - marks[0]) / steps
    whole_s = marks[0] - began + step_s * (fit.network.steps - WARM)
    print(f"{os.environ['KERAS_BACKEND']} {model}: {1000 * step_s:.1f} ms a step, {whole_s:.0f} s")


if __name__ == "__main__":
    if sys.argv[1:]:
        backend.start(threads=1)
        for name in NETWORKS:
            measure(name)
    else:
        for name in ("tensorflow", "jax"):
            subprocess.run(
                [sys.executable, __file__, name], env=os.environ | {"KERAS_BACKEND": name}
            )
