"""The metadata that is saved with a model's weights. `docs/models.md` describes the format."""

from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Protocol

import numpy as np
from pydantic import Field

from nilm_effects.config.datasets import Cleaning
from nilm_effects.config.fields import Period, Strict, Window, validated
from nilm_effects.config.plugins import Plugin
from nilm_effects.errors import UserError
from nilm_effects.models import archive
from nilm_effects.models.plugins.functions import Builder, FunctionPlugin, name_builder
from nilm_effects.models.training.scaling import Scaling

VERSION = 1


class WindowSettings(Strict):
    """The settings of a network that takes windows."""

    kind: Literal["windows"] = "windows"
    window: Window
    recipe: Literal["fast", "paper"]
    scaling: Scaling
    stride: int = Field(default=1, ge=1, le=31)  # between the overlapping windows that are averaged


class Output(NamedTuple):
    """The values that convert one appliance's gate and power outputs into watts."""

    standby_w: float
    unit_w: float
    threshold: float = 0  # the log-odds below which the appliance is off
    capped: bool = False  # whether the prediction is limited to the aggregate


class FcnSettings(Strict):
    """The settings of `fcn`."""

    kind: Literal["gates"] = "gates"
    channels: list[Annotated[int, Field(ge=1, le=1024)]] = Field(min_length=1, max_length=12)
    outputs: list[Output] = Field(min_length=1, max_length=100)


class BaselineSettings(Strict):
    """The settings of a baseline. It has none, because its weights list its states."""

    kind: Literal["states"] = "states"


NetworkSettings = WindowSettings | FcnSettings | BaselineSettings


class TrainingOrigin(Strict):
    """The data that a model was trained on."""

    appliances: list[str]
    period_s: Period
    houses: list[str]
    simulated: bool
    cleaning: Cleaning


class HeldOutEnergy(Strict):
    """An appliance's true and predicted energy in a house that was held out of training."""

    house: str
    appliance: str
    days: float
    true_kwh: float
    predicted_kwh: float


class ModelMetadata(Strict):
    version: int = VERSION
    model: str
    seed: int
    plugin: Plugin | None = None
    origin: TrainingOrigin
    network: NetworkSettings = Field(discriminator="kind")
    # For a model that was trained on all houses: how the same model did in each one, without it.
    held_out: list[HeldOutEnergy] = []

    def write(self, path: Path, weights: list[np.ndarray]) -> None:
        archive.write(path, self.model_dump(mode="json"), weights)


class Predictor(Protocol):
    """A trained network. A prediction depends only on rows within `receptive_field` of it."""

    settings: NetworkSettings
    receptive_field: int
    stride: int  # dropping this many rows from the start of a series does not shift its windows

    def __call__(self, bins: np.ndarray, aggregate_w: np.ndarray) -> np.ndarray:
        """Return the predicted power in watts, with the shape (rows, appliances)."""

    def weights(self) -> list[np.ndarray]: ...


def read(
    path: Path, builder: str | Builder | None = None
) -> tuple[ModelMetadata, list[np.ndarray]]:
    """Return a saved model's metadata and weights.

    The import path in a file is never used, because importing runs code. A user's own model needs
    its `builder`, as an import path or as a function.
    """
    metadata, weights = archive.read(path)
    if metadata.get("version") != VERSION:
        raise UserError(
            f"{path}: its format is version {metadata.get('version')!r:.20}, and this nilm-effects "
            f"reads version {VERSION}. Update nilm-effects."
        )
    model = validated(ModelMetadata, metadata, str(path))
    if not model.plugin:
        return model, weights
    if not builder:
        raise UserError(
            f"{path}: this model was built by the function {model.plugin.path}. For safety, code "
            f"that a file names is never run. If you trust it, add --builder {model.plugin.path}, "
            "or in Python pass the function as `builder`."
        )
    plugin = _with_builder(model.plugin, builder)
    return model.model_copy(update={"plugin": plugin}), weights


def _with_builder(plugin: Plugin, builder: str | Builder) -> Plugin:
    """Return a plug-in with the same framework and `params`, and with this builder."""
    framework, params = "torch" if plugin.torch else "keras", {"params": plugin.params}
    if callable(builder):
        values = {framework: name_builder(builder), "function": builder}
        return validated(FunctionPlugin, values | params, "builder")
    return validated(Plugin, {framework: builder, **params}, "builder")
