"""The keys that all studies that train models have in common."""

from typing import Self

from pydantic import (
    model_validator,
)

from nilm_effects.config.fields import (
    AllOrNames,
    Appliance,
    Instant,
    NonEmptyList,
    Positive,
    Seed,
    Strict,
)


class DateRange(Strict):
    start: Instant | None = None
    end: Instant | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start and self.end and self.start >= self.end:
            raise ValueError("`start` must come before `end`.")
        return self


class TrainedStudy(Strict):
    """What every study that trains has."""

    dataset: str
    houses: AllOrNames = None
    seeds: NonEmptyList[Seed] = [0]
    thresholds_w: dict[Appliance, Positive] = {}

    @property
    def datasets(self) -> dict[str, str]:
        """The data sets that the study reads, by the key that names each."""
        return {"dataset": self.dataset}
