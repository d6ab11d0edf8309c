"""The two recipes for training a network. `docs/models.md` gives the reasons for each figure."""

from dataclasses import dataclass, replace
from math import ceil, cos, log2, pi
from typing import Literal, NamedTuple

from nilm_effects.config.households import Split, Training
from nilm_effects.config.plugins import Plugin
from nilm_effects.names import kind_of
from nilm_effects.registry.models import (
    ADAM_RATE,
    LEARNT_TOGETHER,
    NETWORKS_PACKAGE,
    Network,
    network_of,
)

FINE_TUNING_STEPS = 300
FINE_TUNING_RATE = 0.3  # of the learning rate of the first training


class Fit(NamedTuple):
    model: str
    seed: int
    training: Training
    period_s: float
    threshold_w: float = 0  # `fcn` finds its own
    plugin: Plugin | None = None
    is_for_unseen_houses: bool = False

    @property
    def network(self) -> Network:
        return network_of(self.model)

    @property
    def modules(self) -> list[str]:
        """The modules that its training runs."""
        own = f"{NETWORKS_PACKAGE}.{self.model}"
        return [
            self.network.trainer,
            "nilm_effects.models.plugins.external" if self.plugin else own,
        ]

    @property
    def doublings(self) -> int:
        """How many times a sequence's length is doubled, so that it still holds a whole wash."""
        return min(max(round(log2(30 / self.period_s)), 0), 2)


@dataclass(frozen=True)
class Recipe:
    name: Literal["fast", "paper"]
    windows: int  # to train on, in all
    batch: int  # runs in a step
    run: int  # neighbouring windows in a run
    steps_per_validation: int
    learning_rate: float
    optimiser: Literal["adam", "muon"] = "adam"
    weight_decay: float = 0  # of Muon
    rank: int = 0  # of the two factors that the widest layer is trained as, or 0 for one matrix

    @property
    def steps(self) -> int:
        return ceil(self.windows / (self.batch * self.run))

    def rate(self, step: int) -> float:
        """Return the learning rate at a step, counted from 1.

        The fast recipe warms up, and then falls along a cosine.
        """
        if self.name == "paper":
            return self.learning_rate
        warm_up = self.steps // 20 + 1
        fallen = max(step - 1 - warm_up, 0) / max(self.steps - warm_up, 1)
        return self.learning_rate * min(step / warm_up, (1 + cos(pi * fallen)) / 2)


def training_for(model: str, training: Training) -> Training:
    """Return only the settings that affect this model, so that the others cannot retrain it."""
    if network_of(model).takes_sequences:
        return Training(epochs=training.fcn_epochs or training.epochs, steps_pct=training.steps_pct)
    return training.model_copy(update={"fcn_epochs": None})


def recipe_for(fit: Fit, rows: int) -> Recipe:
    """Return a fit's recipe. `rows` is the number of known training rows, which is one epoch."""
    epochs, network = fit.training.epochs, fit.network
    length = fit.training.steps_pct / 100
    if network.takes_sequences:
        batch, least, run = 8 if fit.doublings else 16, 2, 256 << fit.doublings
    elif fit.training.recipe == "paper":
        windows, rate = ceil((epochs or 200) * rows * length), 0.0001 if network.gated else 0.001
        return Recipe("paper", windows, 512, 1, ceil(rows / 512), rate)
    else:
        batch, least, run = network.batch, 8, network.run
    windows = ceil(length * (epochs * rows if epochs else network.steps * batch * run))
    # A short training gains more from more steps than from larger ones.
    batch = min(batch, max(least, windows // (run * 100)))
    settings = network.learning_rate, network.optimiser, network.weight_decay, network.rank
    return Recipe("fast", windows, batch, run, ceil(windows / (batch * run) / 5), *settings)


def fine_tuning_recipe(fit: Fit) -> Recipe:
    """Return the recipe that continues a trained network on the rows of a new house."""
    recipe = recipe_for(fit._replace(training=Training(window=fit.training.window)), 1)
    windows = FINE_TUNING_STEPS * recipe.batch * recipe.run
    if recipe.rank:  # the saved network has no thin factors, and Muon is slow on its wide matrix
        recipe = replace(recipe, learning_rate=ADAM_RATE, optimiser="adam", rank=0)
    return replace(recipe, windows=windows, learning_rate=FINE_TUNING_RATE * recipe.learning_rate)


def is_learnt_together(meter: str, plan: Split) -> bool:
    """Return whether a sequence model learns this appliance together with others of the house."""
    return plan.split == "time" and kind_of(meter) in LEARNT_TOGETHER
