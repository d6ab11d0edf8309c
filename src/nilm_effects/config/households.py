"""The keys of a households study, and of the study of the paper's published scores."""

from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    model_validator,
)

from nilm_effects import names
from nilm_effects.config.fields import (
    AdaptDays,
    AllOrNames,
    Appliance,
    Fraction,
    Integer,
    Listed,
    ModelName,
    NonEmptyList,
    NotNegative,
    Period,
    Positive,
    Strict,
    TargetPct,
    Window,
    all_or_listed,
    by_term,
)
from nilm_effects.config.studies import DateRange, TrainedStudy
from nilm_effects.errors import suggest
from nilm_effects.registry.models import NETWORKS

Response = Annotated[str, AfterValidator(lambda s: names.snake(s.replace("/", " over ")))]


class Split(DateRange):
    """How a house's rows are divided, in time order, into training, validation and test rows."""

    split: Literal["time", "unseen_house"] = "time"
    train_share: Fraction = 0.67
    validation_share: Fraction = 0.15
    min_test_hours: NotNegative = 24


class Training(Strict):
    recipe: Literal["fast", "paper"] = "fast"
    epochs: Positive | None = None
    fcn_epochs: Positive | None = None
    steps_pct: Positive = Field(default=100, le=1000)
    window: Window = 99

    def require_window_for(self, models: list[str]) -> None:
        for model in filter(NETWORKS.get, models):
            if self.window < (least := NETWORKS[model].least_window):
                raise ValueError(f"{model} needs a `training.window` of {least} or more.")


class AnalysisConfig(Strict):
    """What is analysed, and the thresholds of the household paper's method."""

    response: Response = "mae"
    # These models are analysed beside the selected one, and do not compete in the selection.
    beside: Listed[Annotated[str, AfterValidator(names.fold)]] = ["fcn"]
    squared: Annotated[list[str], BeforeValidator(all_or_listed)] = []
    target_pct: Annotated[dict[str, TargetPct], BeforeValidator(by_term)] = {}
    ks_alpha: Fraction = 0.10
    shapiro_alpha: Fraction = 0.5
    log_within: float = Field(default=0.25, ge=0)
    stepwise_alpha: Fraction = 0.10


class Case(Strict):
    appliance: Appliance
    periods: NonEmptyList[Period]
    houses: AllOrNames = None
    test_houses: NonEmptyList[str] | None = None


class Published(Strict):
    kind: Literal["published"]
    terms: AllOrNames = None
    analysis: AnalysisConfig = AnalysisConfig()


class DisaggregationStudy(TrainedStudy, Split):
    """The keys that households studies and experiments have in common."""

    cases: list[Case] = Field(min_length=1)
    models: NonEmptyList[ModelName] = ["dae", "s2p", "s2s", "fcn"]
    training: Training = Training()
    folds: Annotated[Integer, Field(ge=2)] | None = None
    test_dataset: str | None = None
    test_houses: NonEmptyList[str] | None = None
    adapt_days: AdaptDays = 0
    min_on_s: dict[Appliance, NotNegative] = {}
    min_off_s: dict[Appliance, NotNegative] = {}

    @model_validator(mode="after")
    def _window_fits(self) -> Self:
        self.training.require_window_for(self.models)
        return self

    @model_validator(mode="after")
    def _test_houses_are_clear(self) -> Self:
        given = {
            "folds": self.folds,
            "test_dataset": self.test_dataset,
            "test_houses": any(map(self.test_houses_of, self.cases)),
        }
        if len(chosen := [key for key, value in given.items() if value]) > 1:
            raise ValueError(f"`{chosen[0]}` and `{chosen[1]}` are alternatives. Remove one.")
        if self.adapt_days:
            chosen.append("adapt_days")
        if chosen and self.split == "time":
            raise ValueError(f"`{chosen[0]}` is for unseen houses. Add `split: unseen_house`.")
        return self

    @property
    def datasets(self) -> dict[str, str]:
        tested = {"test_dataset": self.test_dataset} if self.test_dataset else {}
        return super().datasets | tested

    @property
    def scored_dataset(self) -> str:
        return self.test_dataset or self.dataset

    @property
    def adapts(self) -> bool:
        """Whether any model is fine-tuned on a test house."""
        return bool(self.adapt_days)

    def houses_of(self, case: Case) -> list[str] | None:
        return case.houses if "houses" in case.model_fields_set else self.houses

    def test_houses_of(self, case: Case) -> list[str] | None:
        return case.test_houses or self.test_houses


class Households(DisaggregationStudy):
    kind: Literal["households"]
    terms: AllOrNames = None
    analysis: AnalysisConfig = AnalysisConfig()
    compare_with_paper: bool = False
    train_on_all: bool = True

    @model_validator(mode="after")
    def _beside_are_trained(self) -> Self:
        for model in set(self.analysis.beside) - {*AnalysisConfig().beside, *self.models}:
            choices = suggest(model, self.models)
            raise ValueError(
                f"`analysis.beside` names '{model}', which is not in `models`. {choices}"
            )
        return self
