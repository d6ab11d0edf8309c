"""The keys of a requirements study."""

from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    model_validator,
)

from nilm_effects.config.fields import (
    Appliance,
    Fraction,
    Integer,
    Listed,
    ModelName,
    NonEmptyList,
    Period,
    Positive,
    Strict,
    all_is_none,
    nine_digits,
)
from nilm_effects.config.households import Training
from nilm_effects.config.studies import DateRange, TrainedStudy
from nilm_effects.registry.models import BLOCK_MODELS

MAX_SAMPLES = 10_000  # that a model sees at once
DEFAULT_MODELS = ["random_forest", "cnn1", "sgn", "fcn"]
REPEATS, DISAGGREGATOR_REPEATS = 20, 2  # by default; a disaggregator takes minutes to train


class BlockConfig(DateRange):
    """How a house is cut into blocks."""

    block_s: Positive = Field(default=90, ge=1, le=86400)
    on_s: Positive = 10
    measured_share: Positive = Field(default=0.9, le=1)
    downsampling: Literal["average", "pick"] = "average"
    reactive: bool = True


class BlockTraining(Training):
    blocks_per_state: Integer = Field(default=1000, ge=10, le=100_000)
    tuning: Literal["published", "search"] = "published"
    search_steps: Integer = Field(default=20, ge=1, le=200)

    def for_blocks(self) -> "BlockTraining":
        """Return these settings without the disaggregators' own, which must not retrain others."""
        return BlockTraining(**self.model_dump(exclude={"fcn_epochs", "window", "steps_pct"}))


class SufficiencyCriteria(Strict):
    """What a rate, or a number of houses, must be shown to reach."""

    auroc_tolerance: Fraction = 0.03
    least_auroc: Fraction = 0.7
    mae_tolerance: Fraction = 0.05
    least_skill: float = Field(default=0.1, ge=0, lt=1)


class Requirements(TrainedStudy, BlockConfig):
    kind: Literal["requirements"]
    appliances: NonEmptyList[Appliance]
    samples_per_block: Listed[Annotated[Integer, Field(ge=1)]] = []
    periods: Listed[Period] = []
    context_samples: Integer = Field(default=99, ge=0, le=MAX_SAMPLES)
    folds: Integer = Field(default=5, ge=2)
    house_counts: Listed[Annotated[Integer, Field(ge=1)]] = [1, 2, 4, 8, 16, 32]
    house_sweep_period: Period | None = None
    repeats: Annotated[Integer, Field(ge=1, le=1000)] | None = None
    test_blocks: Annotated[
        Annotated[Integer, Field(ge=10)] | None, BeforeValidator(all_is_none)
    ] = 1000
    models: NonEmptyList[ModelName] = DEFAULT_MODELS
    sweep_models: Annotated[Listed[ModelName] | None, BeforeValidator(all_is_none)] = None
    training: BlockTraining = BlockTraining()
    analysis: SufficiencyCriteria = SufficiencyCriteria()

    @model_validator(mode="after")
    def _disaggregators_can_run(self) -> Self:
        if not self.context_samples and "models" not in self.model_fields_set:
            vars(self)["models"] = [model for model in self.models if model in BLOCK_MODELS]
        if not self.context_samples and self.disaggregators:
            raise ValueError(
                f"`context_samples: 0` shows a model only the block, but '{self.disaggregators[0]}'"
                " is not one of the models that can work so. Remove that key, or choose `models` "
                f"from {', '.join(BLOCK_MODELS)}."
            )
        self.training.require_window_for(self.disaggregators)
        return self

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
        within = (nine_digits(self.block_s / samples) for samples in self.samples_per_block)
        return sorted({*within, *self.periods})

    @property
    def houses_period_s(self) -> float:
        return self.house_sweep_period or self.periods_s[0]

    @property
    def drawn(self) -> int | None:
        """How many blocks of each state a house keeps; None is all."""
        return self.test_blocks and max(self.test_blocks, self.training.blocks_per_state)

    @property
    def disaggregators(self) -> list[str]:
        """The models that a households study has too, and that predict a series of power."""
        return [model for model in self.models if model not in BLOCK_MODELS]

    def repeats_of(self, model: str) -> int:
        return self.repeats or (REPEATS if model in BLOCK_MODELS else DISAGGREGATOR_REPEATS)

    def sweeps(self, model: str) -> bool:
        return self.sweep_models is None or model in self.sweep_models
