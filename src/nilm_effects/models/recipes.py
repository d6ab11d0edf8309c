"""The two ways to train a network. `docs/methods.md` gives the reasons for each figure."""

from dataclasses import dataclass
from math import ceil
from typing import Literal, NamedTuple

from nilm_effects.config import Training
from nilm_effects.models import NETWORKS


class Fit(NamedTuple):
    model: str
    seed: int
    training: Training
    threshold_w: float


@dataclass(frozen=True)
class Recipe:
    name: Literal["fast", "paper"]
    windows: int  # to train on, in all
    batch: int  # runs in a step
    run: int  # neighbouring windows in a run
    steps_per_validation: int
    learning_rate: float

    @property
    def steps(self) -> int:
        return ceil(self.windows / (self.batch * self.run))


def recipe_for(fit: Fit, rows: int) -> Recipe:
    """`rows` is the number of known training rows, and so of windows in an epoch."""
    epochs = fit.training.epochs
    if fit.training.recipe == "paper":
        windows = ceil((epochs or 200) * rows)
        return Recipe("paper", windows, 512, 1, ceil(rows / 512), learning_rate=0.001)

    batch, run, steps = (64, 59, 1000) if NETWORKS[fit.model].predicts_centre else (64, 1, 8000)
    windows = ceil(epochs * rows) if epochs else steps * batch * run
    # A short training gains more from more steps than from larger ones.
    batch = min(batch, max(8, windows // (run * 100)))
    return Recipe(
        "fast", windows, batch, run, ceil(windows / (batch * run) / 5), learning_rate=0.002
    )
