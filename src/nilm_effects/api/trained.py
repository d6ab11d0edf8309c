"""A trained model, which can be applied, saved and loaded."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nilm_effects.api.arguments import as_path, public, wrong_type
from nilm_effects.api.frames import to_frame
from nilm_effects.api.houses import House, Recording, load_house
from nilm_effects.commands import energy_summary, sub_meters
from nilm_effects.commands.disaggregate import Options, load_predictor, predict_in_pieces
from nilm_effects.config.fields import validated
from nilm_effects.errors import UserError
from nilm_effects.models import saved
from nilm_effects.models.plugins.functions import Builder
from nilm_effects.preprocessing.series import Series


@dataclass(frozen=True, eq=False)
class Model:
    """A trained model. Its `metadata` says what it was trained on."""

    metadata: saved.ModelMetadata
    weights: list[np.ndarray] = field(repr=False)
    file: Path = field(default=Path("the model"), repr=False)  # for messages

    @public
    def predict(self, house: House | Recording, **keys: Any) -> pd.DataFrame:
        """Return the aggregate and each appliance that the model learnt, in watts by UTC time.

        Anything other than a `House` is passed to `load_house` with `keys`. It is resampled and
        cleaned with the same settings as the model's training data.
        """
        return to_frame(self._predict(self._load(house, keys, "predict")))

    @public
    def summarise(self, house: House | Recording, score: bool = False, **keys: Any) -> pd.DataFrame:
        """Return each appliance's predicted energy, and the range of its true energy.

        With `score`, it also has the scores against the house's own sub-meters.
        """
        series, totals = self._load(house, keys, "summarise"), energy_summary.EnergyTotals()
        meters = sub_meters.find_sub_meters(self.metadata, series, "`score`") if score else {}
        (predicted,) = totals.count([self._predict(series)])
        summary = energy_summary.summarise(self.metadata, totals)
        if meters:
            summary = energy_summary.add_scores(summary, predicted, series, meters)
        is_simulated = self.metadata.origin.simulated or series.metadata["simulated"]
        return summary.assign(simulated=True) if is_simulated else summary

    @public
    def adapt(self, house: House | Recording, days: float, **keys: Any) -> "Model":
        """Return a copy of this model that is fine-tuned on a house's first sub-metered `days`."""
        if not (days := validated(Options, {"adapt_days": days}, "adapt").adapt_days):
            return self
        series = self._load(house, keys, "adapt")
        labelled = sub_meters.take_first_days(self.metadata, [series], days)
        meters = sub_meters.require_adaptable(self.metadata, labelled, "`adapt`")
        network = load_predictor(self.file, self.metadata, self.weights)
        metadata, adapted = sub_meters.adapt(self.metadata, network, labelled, meters)
        return Model(metadata, adapted.weights())

    @public
    def save(self, path: str | Path) -> None:
        """Write a file that `load_model` and `nilm-effects disaggregate` can read."""
        self.metadata.write(as_path("path", path), self.weights)

    def _predict(self, series: Series) -> Series:
        pieces = predict_in_pieces([series], self._network, self.metadata.origin.appliances)
        return sub_meters.join_rows(list(pieces))

    def _load(self, house: House | Recording, keys: dict[str, Any], caller: str) -> Series:
        """Return a house's series, at the model's period."""
        origin = self.metadata.origin
        if not isinstance(house, House | Recording):
            raise wrong_type("house", house, "a House, or a pandas DataFrame or Series with times")
        if not isinstance(house, House):
            defaults: dict[str, Any] = {"period_s": origin.period_s, "cleaning": origin.cleaning}
            house = load_house(house, **defaults | keys)
        elif keys:
            raise UserError(f"{caller}: the house is already loaded. Remove `{min(keys)}`.")
        house.require_watts()
        if house.period_s != origin.period_s:
            raise UserError(
                f"{caller}: the model was trained at a period of {origin.period_s:g} s, but the "
                f"house has {house.period_s:g} s. Load it with period_s={origin.period_s:g}."
            )
        return house.series

    @cached_property
    def _network(self) -> saved.Predictor:
        return load_predictor(self.file, self.metadata, self.weights)


@public
def load_model(path: str | Path, builder: str | Builder | None = None) -> Model:
    """Load a saved model, without running any code from the file.

    A Keras or PyTorch model of your own needs its `builder`, as a function or an import path.
    """
    file = as_path("path", path)
    return Model(*saved.read(file, builder), file)
