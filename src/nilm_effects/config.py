"""The one strict model of the YAML. `config/README.md` explains every key."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    StringConstraints,
    ValidationError,
    model_validator,
)

from nilm_effects import names
from nilm_effects.errors import UserError, suggest
from nilm_effects.models import BLOCK_MODELS, NETWORKS

FORMATS = ["table", "refit", "enertalk", "simulated"]  # each is a module in `datasets`
THRESHOLDS_W = {
    "washing_machine": 20.0,
    "dishwasher": 10.0,
    "microwave": 200.0,
    "television": 10.0,
    "fridge": 50.0,
    "kettle": 2000.0,
    "default": 15.0,
}
MAX_SAMPLES = 10_000  # that a model sees at once
RELATIVE_MAE = "mae_over_mean_power"  # a response that the analysis works out
RESPONSES = [
    *"mae mean_power rmse nrmse nde sae f1 auroc activations predicted_activations".split(),
    *("energy_share", "mae_common", "test_rows", RELATIVE_MAE),
]
SIMULATED_USES = "washing_machine dishwasher microwave kettle television rice_cooker".split()
SIMULATED_TERMS = [
    "occupants",
    "bedrooms",
    "appliances_owned",
    "dwelling_type=semi_detached",
    "dwelling_type=mid_terrace",
]


def _one_of(valid: list[str], what: str) -> AfterValidator:
    def check(value: str) -> str:
        if value.lower() not in valid:
            raise ValueError(f"there is no {what} '{value}'. {suggest(value, valid)}")
        return value.lower()

    return AfterValidator(check)


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        nearest = suggest(name, sorted(available_timezones())).partition("Choose")[0]
        raise ValueError(
            f"there is no time zone '{name}'. {nearest}Use a name such as Europe/London or UTC."
        ) from None


def _instant(value: object) -> object:
    if isinstance(value, int | float):
        raise ValueError(f"{value} is not a date. Write it as 2014-06-01.")
    return value.isoformat() if isinstance(value, date) else value


def _as_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _once_each(values: list[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


def _nine_digits(period_s: float) -> float:
    """So that a period is the same number after a path or a table has held it."""
    return float(f"{period_s:.9g}")


def _all_is_none(value: object) -> object:
    return None if value == "all" else value


def _all_or_listed(value: object) -> object:
    return ["all"] if value is True else _as_list(value or [])


def _by_term(value: object) -> object:
    return value if isinstance(value, Mapping) else {"all": value}


def _an_effect(percent: float) -> float:
    if percent == 0:
        raise ValueError("no study can detect an effect of 0%. Give the least that would matter.")
    return percent


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("a number is needed here, not true or false.")
    return value


def _has_a_centre(window: int) -> int:
    if window % 2 == 0:
        raise ValueError(f"`window` must be odd, to have a centre. Use {window + 1}.")
    return window


def _import_path(path: str) -> str:
    parts = re.split("[.:]", path)
    if len(parts) < 2 or not all(part.isidentifier() for part in parts):
        raise ValueError(f"'{path}' is not an import path. Write it as my_module.my_name.")
    return path


T = TypeVar("T")
Listed = Annotated[list[T], BeforeValidator(_as_list), AfterValidator(_once_each)]
Several = Annotated[
    list[T], BeforeValidator(_as_list), Field(min_length=1), AfterValidator(_once_each)
]
Whole = Annotated[int, BeforeValidator(_not_boolean)]
Positive = Annotated[float, BeforeValidator(_not_boolean), Field(gt=0)]
Share = Annotated[float, Field(gt=0, lt=1)]
Period = Annotated[Positive, Field(ge=0.001, le=31 * 86400), AfterValidator(_nine_digits)]
Seed = Annotated[Whole, Field(ge=0, lt=2**31)]
Label = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$", max_length=100)]
Appliance = Annotated[str, AfterValidator(names.meter_name)]
Instant = Annotated[
    datetime,
    BeforeValidator(_instant),
    AfterValidator(lambda t: t.astimezone(UTC) if t.tzinfo else t.replace(tzinfo=UTC)),
]
Chosen = Annotated[Several[str] | None, BeforeValidator(_all_is_none)]
Effects = dict[
    Annotated[str, _one_of(SIMULATED_TERMS, "simulated characteristic")],
    Annotated[float, Field(gt=-100, le=300)],
]
Target = Annotated[float, BeforeValidator(_not_boolean), Field(gt=-100), AfterValidator(_an_effect)]
BlockModel = Annotated[str, _one_of(list(BLOCK_MODELS), "model")]
ModelName = Annotated[Label, AfterValidator(str.lower)]
Window = Annotated[Whole, Field(ge=3, le=1023), AfterValidator(_has_a_centre)]
ImportPath = Annotated[str, AfterValidator(_import_path)]
DateOrder = Literal["day_first", "month_first", "year_first"]


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: object) -> object:
        for name in data if isinstance(data, Mapping) else ():
            if name not in cls.model_fields:
                raise ValueError(f"unknown key '{name}'. {suggest(str(name), cls.model_fields)}")
        return data


class Cleaning(Strict):
    """The thresholds of data rules 3 and 4."""

    max_power_w: Positive = 30_000
    zero_aggregate_is_unknown: bool = True
    frozen_s: Positive = 3600
    frozen_readings: Whole = Field(default=30, ge=2)
    frozen_plug_w: Positive = 500
    max_fill_s: float = Field(default=120, ge=0, le=86400)


class Binning(Strict):
    period: Period
    cleaning: Cleaning = Cleaning()


class Simulation(Strict):
    houses: Whole = Field(default=12, ge=1, le=1000)
    days: Whole = Field(default=28, ge=1, le=3660)
    period_s: Whole = Field(default=10, ge=1, le=300)
    rate_hz: Annotated[Whole, Field(ge=1, le=15)] | None = None
    makes: Whole = Field(default=4, ge=1)
    seed: Seed = 0
    use_pct: Effects = {"occupants": 50}
    use_of: Annotated[
        Several[Annotated[Appliance, _one_of(SIMULATED_USES, "simulated appliance")]] | None,
        BeforeValidator(_all_is_none),
    ] = None
    use_spread: float = Field(default=0.1, ge=0, le=2)
    background_pct: Effects = {}


class Source(Strict):
    """All that decides which readings a house has."""

    format: Annotated[str, _one_of(FORMATS, "format")]
    path: Annotated[Path, AfterValidator(Path.expanduser)] | None = None
    timezone: Annotated[str, AfterValidator(_zone)] = "UTC"
    date_order: DateOrder | None = None
    channels: dict[str, dict[str, str | None]] = {}
    simulation: Simulation = Simulation()

    @model_validator(mode="after")
    def _path_fits_format(self) -> Self:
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


class Dataset(Source):
    characteristics: Annotated[Path, AfterValidator(Path.expanduser)] | None = None
    cleaning: Cleaning = Cleaning()


class Span(Strict):
    start: Instant | None = None
    end: Instant | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start and self.end and self.start >= self.end:
            raise ValueError("`start` must come before `end`.")
        return self


class Split(Span):
    """Data rule 7."""

    split: Literal["time", "unseen_house"] = "time"
    train_share: Share = 0.67
    validation_share: Share = 0.15


class Trains(Strict):
    """What every study that trains has."""

    dataset: str
    houses: Chosen = None
    seeds: Several[Seed] = [0]
    thresholds_w: dict[Appliance, Positive] = {}

    def threshold_w(self, appliance: str) -> float:
        """The power above which an appliance is on. A second one of a kind goes by the first."""
        known = THRESHOLDS_W | self.thresholds_w
        kind = names.kind_of(appliance)
        found = names.find_meter(appliance, known) or names.find_meter(kind, known)
        return known[found or "default"]


class Training(Strict):
    recipe: Literal["fast", "paper"] = "fast"
    epochs: Positive | None = None
    fcn_epochs: Positive | None = None
    window: Window = 99

    def of(self, model: str) -> "Training":
        """Only what bears on this model."""
        if model == "fcn":
            return Training(epochs=self.fcn_epochs or self.epochs)
        return self.model_copy(update={"fcn_epochs": None})


class Plugin(Strict):
    """A user's own model."""

    keras: ImportPath | None = None
    nilmtk: ImportPath | None = None
    python: Annotated[Path, AfterValidator(Path.expanduser)] | None = None
    params: dict[str, JsonValue] = {}

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if bool(self.keras) == bool(self.nilmtk):
            raise ValueError("give an import path as either `keras` or `nilmtk`.")
        if self.keras and self.python:
            raise ValueError("a `keras` model is trained in our own interpreter. Remove `python`.")
        return self

    @property
    def path(self) -> str:
        return self.keras or self.nilmtk or ""


class Method(Strict):
    """What is analysed, and the thresholds of the household paper's method."""

    response: Annotated[str, AfterValidator(lambda s: names.snake(s.replace("/", " over ")))] = (
        "mae"
    )
    beside: Listed[Annotated[str, AfterValidator(names.fold)]] = ["fcn"]
    squared: Annotated[list[str], BeforeValidator(_all_or_listed)] = []
    target_pct: Annotated[dict[str, Target], BeforeValidator(_by_term)] = {}
    ks_alpha: Share = 0.10
    shapiro_alpha: Share = 0.5
    log_within: float = Field(default=0.25, ge=0)
    stepwise_alpha: Share = 0.10


class Case(Strict):
    appliance: Appliance
    periods: Several[Period]
    houses: Chosen = None


class Published(Strict):
    kind: Literal["published"]
    terms: Chosen = None
    analysis: Method = Method()


class Households(Trains, Split):
    kind: Literal["households"]
    terms: Chosen = None
    cases: list[Case] = Field(min_length=1)
    models: Several[ModelName] = ["dae", "s2p", "s2s", "fcn"]
    training: Training = Training()
    analysis: Method = Method()
    compare_with_paper: bool = False

    @model_validator(mode="after")
    def _window_fits(self) -> Self:
        for model in filter(NETWORKS.get, self.models):
            if self.training.window < (least := NETWORKS[model].least_window):
                raise ValueError(f"{model} needs a `training.window` of {least} or more.")
        return self

    def houses_of(self, case: Case) -> list[str] | None:
        return case.houses if "houses" in case.model_fields_set else self.houses


class Cutting(Span):
    """How a house is cut into blocks."""

    block_s: Positive = Field(default=90, ge=1, le=86400)
    on_s: Positive = 10
    measured_share: Positive = Field(default=0.9, le=1)
    downsampling: Literal["average", "pick"] = "average"
    reactive: bool = True


class BlockTraining(Strict):
    recipe: Literal["fast", "paper"] = "fast"
    epochs: Positive | None = None
    blocks_per_state: Whole = Field(default=1000, ge=10, le=100_000)
    tuning: Literal["published", "search"] = "published"
    search_steps: Whole = Field(default=20, ge=1, le=200)


class Enough(Strict):
    """What a rate, or a number of houses, must be shown to reach."""

    auroc_tolerance: Share = 0.03
    least_auroc: Share = 0.7
    mae_tolerance: Share = 0.05
    least_skill: float = Field(default=0.1, ge=0, lt=1)


class Requirements(Trains, Cutting):
    kind: Literal["requirements"]
    appliances: Several[Appliance]
    samples_per_block: Listed[Annotated[Whole, Field(ge=1)]] = []
    periods: Listed[Period] = []
    context_samples: Whole = Field(default=99, ge=0, le=MAX_SAMPLES)
    folds: Whole = Field(default=5, ge=2)
    house_counts: Listed[Annotated[Whole, Field(ge=1)]] = [1, 2, 4, 8, 16, 32]
    house_sweep_period: Period | None = None
    repeats: Whole = Field(default=20, ge=1, le=1000)
    test_blocks: Annotated[Annotated[Whole, Field(ge=10)] | None, BeforeValidator(_all_is_none)] = (
        1000
    )
    models: Several[BlockModel] = ["random_forest", "cnn1", "sgn"]
    sweep_models: Annotated[Listed[BlockModel] | None, BeforeValidator(_all_is_none)] = None
    training: BlockTraining = BlockTraining()
    analysis: Enough = Enough()

    @model_validator(mode="after")
    def _has_rates(self) -> Self:
        if not self.periods_s:
            raise ValueError("give the rates to try, as `samples_per_block` or as `periods`.")
        if self.block_s / self.periods_s[0] > MAX_SAMPLES:
            raise ValueError(
                f"a block may have at most {MAX_SAMPLES} samples. Use a slower rate, or a "
                "shorter `block_s`."
            )
        if self.houses_period_s not in self.periods_s:
            periods = ", ".join(f"{period_s:.9g}" for period_s in self.periods_s)
            raise ValueError(f"`house_sweep_period` must be one of the study's: {periods}.")
        if self.sweep_models and not any(map(self.sweeps, self.models)):
            raise ValueError("`sweep_models` names none of `models`. Name one, or set it to all.")
        return self

    @property
    def periods_s(self) -> list[float]:
        """The fastest rate first."""
        within = (_nine_digits(self.block_s / samples) for samples in self.samples_per_block)
        return sorted({*within, *self.periods})

    @property
    def houses_period_s(self) -> float:
        return self.house_sweep_period or self.periods_s[0]

    @property
    def drawn(self) -> int | None:
        """How many blocks of each state a house keeps; None is all."""
        return self.test_blocks and max(self.test_blocks, self.training.blocks_per_state)

    def sweeps(self, model: str) -> bool:
        return self.sweep_models is None or model in self.sweep_models


Study = Annotated[Published | Households | Requirements, Field(discriminator="kind")]


class Config(Strict):
    run: Several[str]
    datasets: dict[Label, Dataset] = {}
    models: dict[ModelName, Plugin] = {}
    studies: dict[Label, Study]

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        for name in self.run:
            if name not in self.studies:
                raise ValueError(f"run: there is no study '{name}'. {suggest(name, self.studies)}")
        for name, study in self.studies.items():
            if isinstance(study, Trains) and study.dataset not in self.datasets:
                raise ValueError(
                    f"studies.{name}.dataset: there is no data set '{study.dataset}'. "
                    + suggest(study.dataset, self.datasets)
                )
            known = [*NETWORKS, *self.models]
            for model in study.models if isinstance(study, Households) else ():
                if model not in known:
                    raise ValueError(
                        f"studies.{name}.models: there is no model '{model}'. "
                        + suggest(model, known)
                    )
        if ours := self.models.keys() & NETWORKS.keys():
            raise ValueError(f"models: '{min(ours)}' is one of ours. Give yours another name.")
        return self


M = TypeVar("M", bound=BaseModel)


def validated(model: type[M], values: Mapping[str, Any], origin: str) -> M:
    """`values` as a `model`, or an error that names `origin` and each key at fault."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise UserError("\n".join(f"{origin}: {_fault(e)}" for e in error.errors())) from None


def _fault(error: Mapping[str, Any]) -> str:
    path = [str(part) for part in error["loc"] if part != "[key]"]
    if path[:1] == ["studies"]:
        del path[2:3]  # Pydantic puts the study's kind into the path
    match error["type"]:
        case "value_error":
            cause = str(error["ctx"]["error"])
        case "missing":
            cause = "this key is needed. Add it."
        case "union_tag_not_found" | "union_tag_invalid":
            cause = "set `kind` to households, requirements or published."
        case "string_pattern_mismatch":
            cause = "a name starts with a letter and has only letters, digits, _ and -."
        case _:
            cause = f"{error['msg']} (got {error['input']!r:.60})."
    return f"{'.'.join(path)}: {cause}" if path else cause
