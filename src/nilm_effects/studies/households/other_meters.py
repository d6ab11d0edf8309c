"""Reads the other plugs of a test house, which help to explain its errors."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from nilm_effects import names
from nilm_effects.preprocessing import usable
from nilm_effects.preprocessing.metadata import SeriesMetadata
from nilm_effects.preprocessing.predictions import Predictions
from nilm_effects.preprocessing.series import read_metadata, read_series

# A kettle that is on for part of a bin stays below its own threshold, but can mislead a model.
HIGHEST_THRESHOLD_W = 50


class OtherMeters:
    """Finds the series that some predictions were made from, among the files `series`."""

    def __init__(self, series: Iterable[Path]) -> None:
        self.paths = {_identify(read_metadata(path)): path for path in series}

    def read(self, predictions: Predictions) -> dict[str, np.ndarray] | None:
        """Return each other plug's watts in the test rows, or None if the series is not known."""
        metadata = predictions.metadata
        if not (path := self.paths.get(_identify(metadata))):
            return None
        own = names.find_meter(metadata["appliance"], metadata["meters"])
        meters = [
            meter
            for meter in names.appliances(metadata["meters"])
            if meter != own and not usable.find_fault(metadata, meter)
        ]
        series = read_series(path, meters)
        rows = series.time_ns.searchsorted(predictions.time_ns)
        return {meter: power_w[rows] for meter, power_w in series.power_w.items()}


def find_on_rows(
    others_w: dict[str, np.ndarray], metadata: SeriesMetadata
) -> dict[str, np.ndarray]:
    """Return, for each plug, the rows in which it is known to be on."""
    rules = {m: usable.find_house_rule(metadata, m, metadata["period_s"]) for m in others_w}
    return {
        m: others_w[m] > min(rule.threshold_w, HIGHEST_THRESHOLD_W) for m, rule in rules.items()
    }


def _identify(metadata: SeriesMetadata) -> tuple[object, ...]:
    """Return a key that also tells apart houses of the same name in two data sets."""
    return metadata["origin"], metadata["house"], metadata["period_s"], *metadata["span_ns"]
