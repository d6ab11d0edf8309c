"""The metadata that the stages pass to each other. Each stage adds keys to those that it received.

These keys are stored as JSON in the Parquet files of a study, so they must keep their names.
"""

from collections.abc import Iterable
from typing import Any, NotRequired, TypedDict

import numpy as np

from nilm_effects.datasets.metadata import HouseMetadata, RuleCounts


class CleanedMetadata(HouseMetadata):
    meters: list[str]
    own_period_s: float | None  # the usual step of the recorded aggregate
    span_ns: list[int]  # the first and the last usable time, or nothing if there is none
    counts: RuleCounts


class SeriesMetadata(CleanedMetadata):
    period_s: float
    cleaning: dict[str, Any]  # the config's `cleaning` keys
    unusable: str | None  # why the series is empty


class VariantMetadata(TypedDict):
    """Describes how an experiment changed a house. The names are those of `scores.csv`."""

    factor: str
    level: str
    partner: int  # which of the house's partners in a swap, counted from 1, or else 0
    donor: str | None  # the house whose readings were added
    period_s: float  # of the case, which differs from the series' own if that is the factor


class PredictionMetadata(SeriesMetadata):
    """Describes the test rows of one house, appliance and period."""

    appliance: str
    threshold_w: float
    coverage: float  # the fraction of the study's time span in which the aggregate is known
    split: str
    left_out: str | None  # why there are no predictions
    fits: list[dict[str, Any]]  # each has its model, seed and column, and a record of its training
    constant_w: float  # the constant baseline's prediction
    place: int  # in the order of the study's config
    fold: NotRequired[int]  # unseen houses with the same fold share a trained model
    variant: NotRequired[VariantMetadata]  # an unchanged house has none


class ApplianceBlocks(TypedDict):
    """Describes the blocks of one appliance in one house."""

    recorded_blocks: int  # in which the plug has a reading
    blocks: int  # that were measured for long enough to be labelled
    on_blocks: int
    trains: bool  # whether it has both on and off blocks, which training needs
    activations: int
    threshold_w: float
    example: list[list[float]] | None  # the aggregate and the plug around one use, in watts
    problem: str | None  # why its plug cannot label any block


class BlocksMetadata(CleanedMetadata):
    means: list[float]  # of the aggregate, and then of the reactive power if the house has it
    deviations: list[float]  # their standard deviations
    appliances: dict[str, ApplianceBlocks]


def identify(metadata: PredictionMetadata) -> dict[str, Any]:
    """Return the columns that name these predictions in a result table."""
    return {key: metadata[key] for key in ("house", "appliance", "period_s")}


def describe_span(houses: Iterable[CleanedMetadata]) -> str:
    """Return a sentence on when these houses were recorded, for an error about dates."""
    days = np.array([ns for house in houses for ns in house["span_ns"]], "M8[ns]").astype("M8[D]")
    return f"The readings run from {days.min()} to {days.max()}. " if len(days) else ""
