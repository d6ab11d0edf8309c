"""The keys of an experiment, and the `factors` section, which names the user's own factors."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from nilm_effects import names
from nilm_effects.config.fields import (
    Appliance,
    Fraction,
    ImportPath,
    Integer,
    Label,
    ModelName,
    NonEmptyList,
    NotNegative,
    Period,
    Positive,
    Strict,
    describe_error,
)
from nilm_effects.config.households import DisaggregationStudy, Response
from nilm_effects.config.requirements import SufficiencyCriteria
from nilm_effects.registry.factors import CONTROL, FACTORS, Factor, Level

MAX_LEVELS = 50  # of one factor
LEVEL_TYPES: dict[str, Any] = {
    "training_days": Annotated[Positive, Field(le=36_600)],
    "training_houses": Annotated[Integer, Field(ge=1)],
    "adapt_days": Annotated[Positive, Field(le=36_600)],
    "period_s": Period,
    "resolution_wh": Annotated[NotNegative, Field(le=100_000)],
    "lost_pct": Annotated[NotNegative, Field(le=95)],
    "background_pct": Annotated[NotNegative, Field(le=10_000)],
    "solar_kwp": Annotated[NotNegative, Field(le=1000)],
    "ev_kw": Annotated[NotNegative, Field(le=1000)],
    "add": Appliance,
    "remove": Appliance,
    "swap_background": Annotated[Integer, Field(ge=1, le=MAX_LEVELS)],
}
OWN_LEVEL = Annotated[float, Field(allow_inf_nan=False)] | Label


class FactorPlugin(Strict):
    """A user's own factor."""

    function: ImportPath
    control: Level | None = None
    simulated: bool = True

    @model_validator(mode="before")
    @classmethod
    def _accept_plain_path(cls, data: object) -> object:
        return data if isinstance(data, Mapping | cls) else {"function": data}

    def describe(self, name: str, levels: list[Level]) -> Factor:
        """Return this factor's row, as if it were in the table of factors."""
        words, mark = name.replace("_", " "), " (simulated)" if self.simulated else ""
        is_ordered = not any(isinstance(level, str) for level in [*levels, self.control])
        return Factor(
            title=words.capitalize() + mark,
            change=f"setting {words}{mark} to {{}}",
            axis_label="Level" if is_ordered else "",
            neutral=self.control if isinstance(self.control, float) else 0,
            control=self.control,
            adds_simulated_load=self.simulated,
        )


def _check_levels(vary: object) -> object:
    """Return each factor's levels as a sorted list, with the factors in the order of our table."""
    if not isinstance(vary, Mapping):
        raise ValueError("give each factor with its levels, as in {solar_kwp: [2, 4]}.")
    spellings, found = {names.key(name): name for name in FACTORS}, {}
    for written, given in vary.items():
        name = spellings.get(names.key(str(written)), names.snake(str(written)))
        if given is None or given == []:  # this is how a config drops a built-in study's factor
            continue
        try:
            level_type = LEVEL_TYPES.get(name, OWN_LEVEL)
            levels = TypeAdapter(NonEmptyList[level_type]).validate_python(given)  # type: ignore[valid-type]
        except ValidationError as error:
            raise ValueError(describe_error({**error.errors()[0], "loc": [name]})) from None
        if len(levels) > MAX_LEVELS:
            raise ValueError(f"{name}: a factor can have at most {MAX_LEVELS} levels.")
        if CONTROL in levels:
            raise ValueError(f"{name}: '{CONTROL}' marks a control. Give that level another name.")
        found[name] = sorted(levels, key=lambda level: (isinstance(level, str), level))
    return {name: found[name] for name in [*FACTORS, *sorted(found)] if name in found}


class ExperimentAnalysis(Strict):
    """The score that is compared, and what a level must reach to be adequate in a house."""

    response: Response = "mae"
    mae_tolerance: Fraction = SufficiencyCriteria().mae_tolerance
    least_skill: float = Field(default=SufficiencyCriteria().least_skill, ge=0, lt=1)

    @property
    def criteria(self) -> SufficiencyCriteria:
        return SufficiencyCriteria(mae_tolerance=self.mae_tolerance, least_skill=self.least_skill)


class Experiment(DisaggregationStudy):
    kind: Literal["experiment"]
    models: NonEmptyList[ModelName] = ["fcn"]
    vary: Annotated[
        dict[str, list[Level]],
        Field(min_length=1),
        BeforeValidator(
            _check_levels, json_schema_input_type=dict[str, list[Level] | Level | None]
        ),
    ]
    retrain: bool = True
    donor_dataset: str | None = None
    analysis: ExperimentAnalysis = ExperimentAnalysis()

    @model_validator(mode="after")
    def _factors_suit_the_study(self) -> Self:
        for name in ("training_houses", "adapt_days"):
            if name in self.vary and self.split == "time":
                raise ValueError(f"`vary.{name}` is for unseen houses. Add `split: unseen_house`.")
        if "adapt_days" in self.vary and self.adapt_days:
            raise ValueError("`adapt_days` is both a key of the study and a factor. Remove one.")
        if len(self.vary.get("swap_background", ())) > 1:
            raise ValueError("`vary.swap_background` takes one number: the partners of each house.")
        if self.donor_dataset and "add" not in self.vary:
            raise ValueError("`donor_dataset` is only for `vary.add`. Remove it, or add that.")
        for removed in self.vary.get("remove", ()):
            if names.find_meter(str(removed), (case.appliance for case in self.cases)):
                raise ValueError(
                    f"`vary.remove` has '{removed}', which is scored in `cases`. Remove it from "
                    "one of the two."
                )
        return self

    @model_validator(mode="after")
    def _needs_no_training(self) -> Self:
        if self.retrain:
            return self
        for name in self.vary.keys() & FACTORS.keys():
            if FACTORS[name].changes_training_only:
                raise ValueError(
                    f"`vary.{name}` changes the training, so it needs `retrain: true`."
                )
        if self.adapt_days:
            raise ValueError("`adapt_days` trains on each changed house. Set `retrain: true`.")
        own_s = [period_s for case in self.cases for period_s in case.periods]
        if any(float(level) % s > 1e-9 for level in self.vary.get("period_s", ()) for s in own_s):
            raise ValueError(
                "with `retrain: false`, each level of `vary.period_s` must be a multiple of the "
                "period of every case."
            )
        return self

    @property
    def datasets(self) -> dict[str, str]:
        donors = {"donor_dataset": self.donor_dataset} if self.donor_dataset else {}
        return super().datasets | donors

    @property
    def adapts(self) -> bool:
        return super().adapts or "adapt_days" in self.vary

    def factors(self, plugins: Mapping[str, FactorPlugin]) -> dict[str, Factor]:
        """Return the row of each factor that this experiment varies."""
        return {
            name: plugins[name].describe(name, levels) if name in plugins else FACTORS[name]
            for name, levels in self.vary.items()
        }
