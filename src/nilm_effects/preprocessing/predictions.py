"""The test rows of one house, appliance and period, with what each model predicted for them."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

from nilm_effects.io import parquet
from nilm_effects.names import slug
from nilm_effects.preprocessing.metadata import PredictionMetadata
from nilm_effects.preprocessing.series import Series, read_series

ALL_HOUSES = "all_houses"  # the folder of the models that were trained on every house


@dataclass(frozen=True)
class Predictions(Series):
    """`power_w` has the columns `aggregate` and `truth`, and `<model>.<seed>` for each fit."""

    metadata: PredictionMetadata


def read_predictions(path: Path) -> Predictions:
    return Predictions(**vars(read_series(path)))


def read_prediction_metadata(path: Path) -> PredictionMetadata:
    return cast(PredictionMetadata, parquet.read_metadata(path))


def name_predictions(house: str, appliance: str, period_s: float) -> str:
    """Return the start of the path of a house's predictions and models in one case."""
    return f"{slug(house)}/{slug(appliance)}_{slug(period_s)}s"


def list_predictions(folder: Path) -> list[Path]:
    """Return the files in a study's folder `predictions`, in the order of its config."""
    paths = folder.glob("*/*.parquet")
    return sorted(paths, key=lambda path: read_prediction_metadata(path)["place"])
