"""The `datasets` section: where the readings are, and how they are read and cleaned."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from nilm_effects import names
from nilm_effects.config.fields import (
    Appliance,
    Integer,
    Listed,
    NonEmptyList,
    Period,
    Positive,
    Seed,
    Strict,
    UnitName,
    all_is_none,
    one_of,
    zone,
)
from nilm_effects.io.dates import DateOrder
from nilm_effects.registry.formats import FORMATS

LoggingMode = Literal[
    "polled", "slow", "on_change", "off_at_socket", "per_interval", "running_total"
]
ENERGY_MODES = ("per_interval", "running_total")
SIMULATED_USES = "washing_machine dishwasher microwave kettle television rice_cooker".split()
SIMULATED_TERMS = [
    "occupants",
    "bedrooms",
    "appliances_owned",
    "dwelling_type=semi_detached",
    "dwelling_type=mid_terrace",
]


Effects = dict[
    Annotated[str, one_of(SIMULATED_TERMS, "simulated characteristic")],
    Annotated[float, Field(gt=-100, le=300)],
]


class Cleaning(Strict):
    """The thresholds for removing faulty readings and for filling short gaps."""

    max_power_w: Positive = 30_000
    zero_aggregate_is_unknown: bool = True
    frozen_s: Positive = 3600
    frozen_readings: Integer = Field(default=30, ge=2)
    frozen_plug_w: Positive = 500
    max_fill_s: float = Field(default=120, ge=0, le=86400)


class Binning(Strict):
    period: Period
    cleaning: Cleaning = Cleaning()


class Simulation(Strict):
    houses: Integer = Field(default=12, ge=1, le=1000)
    days: Integer = Field(default=28, ge=1, le=3660)
    period_s: Integer = Field(default=10, ge=1, le=300)
    rate_hz: Annotated[Integer, Field(ge=1, le=15)] | None = None
    makes: Integer = Field(default=4, ge=1)
    seed: Seed = 0
    use_pct: Effects = {"occupants": 50}
    use_of: Annotated[
        NonEmptyList[Annotated[Appliance, one_of(SIMULATED_USES, "simulated appliance")]] | None,
        BeforeValidator(all_is_none),
    ] = None
    use_spread: float = Field(default=0.1, ge=0, le=2)
    background_pct: Effects = {}


class ChannelRule(Strict):
    name: str | None = None  # None keeps the format's own, and "" ignores the channel
    unit: UnitName | None = None
    logging: LoggingMode | None = None
    hold_s: Annotated[Positive, Field(le=1e9)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _accept_plain_name(cls, data: object) -> object:
        return data if isinstance(data, Mapping | cls) else {"name": "" if data is None else data}


class Source(Strict):
    """The settings that decide which readings a house has."""

    format: Annotated[str, one_of(FORMATS, "format")]
    path: Annotated[Path, AfterValidator(Path.expanduser)] | None = None
    timezone: Annotated[str, AfterValidator(zone)] = "UTC"
    date_order: DateOrder | None = None
    decimal: Literal["point", "comma"] | None = None
    unit: UnitName | None = None
    logging: LoggingMode | None = None
    energy_stamp: Literal["start", "end"] | None = None
    missing_values: Listed[float] | None = None
    shared_stamps: Literal["check", "average"] = "check"
    channels: dict[Annotated[str, AfterValidator(names.house_key)], dict[str, ChannelRule]] = {}
    simulation: Simulation = Simulation()

    @model_validator(mode="after")
    def _check_path(self) -> Self:
        if self.format == "simulated" and self.path:
            raise ValueError(
                "the simulated format has no `path`. Remove it, or read the files that "
                "`simulate` wrote with `format: table`."
            )
        if self.format != "simulated" and not self.path:
            raise ValueError(f"the {self.format} format needs a `path` to its files.")
        if self.format != "simulated" and self.simulation != Simulation():
            raise ValueError("`simulation` needs `format: simulated`.")
        return self


class Location(Strict):
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)


class Dataset(Source):
    characteristics: Annotated[Path, AfterValidator(Path.expanduser)] | None = None
    citation: str | None = None
    location: Location | None = None
    cleaning: Cleaning = Cleaning()
