"""The validated model of the YAML config. `config/README.md` explains every key."""

from typing import Annotated, Self, cast

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    model_validator,
)

from nilm_effects.config.datasets import Dataset
from nilm_effects.config.experiment import Experiment, FactorPlugin
from nilm_effects.config.fields import (
    Label,
    ModelName,
    NonEmptyList,
    Strict,
    with_kind,
)
from nilm_effects.config.households import (
    DisaggregationStudy,
    Households,
    Published,
)
from nilm_effects.config.plugins import Plugin
from nilm_effects.config.requirements import Requirements
from nilm_effects.config.studies import TrainedStudy
from nilm_effects.errors import suggest
from nilm_effects.names import snake
from nilm_effects.registry.factors import FACTORS
from nilm_effects.registry.models import BLOCK_MODELS, MODELS

Study = Annotated[
    Published | Households | Experiment | Requirements,
    Field(discriminator="kind"),
    BeforeValidator(with_kind),
]


class Config(Strict):
    run: NonEmptyList[str]
    datasets: dict[Label, Dataset] = {}
    models: dict[ModelName, Plugin] = {}
    factors: dict[Annotated[Label, AfterValidator(snake)], FactorPlugin] = {}
    studies: dict[Label, Study]
    gpus: bool = False

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        for name in self.run:
            if name not in self.studies:
                raise ValueError(f"run: there is no study '{name}'. {suggest(name, self.studies)}")
        for name, study in self.studies.items():
            for key, dataset in study.datasets.items() if isinstance(study, TrainedStudy) else ():
                if dataset not in self.datasets:
                    raise ValueError(
                        f"studies.{name}.{key}: there is no data set '{dataset}'. "
                        + suggest(dataset, self.datasets)
                    )
            known = [*MODELS, *self.models]
            for model in study.models if isinstance(study, DisaggregationStudy) else ():
                if model not in known:
                    raise ValueError(
                        f"studies.{name}.models: there is no model '{model}'. "
                        + suggest(model, known)
                    )
            if isinstance(study, Requirements):
                self._check_requirements_models(name, study)
        if ours := self.models.keys() & MODELS.keys():
            raise ValueError(f"models: '{min(ours)}' is one of ours. Give yours another name.")
        return self

    @model_validator(mode="after")
    def _factors_exist(self) -> Self:
        if ours := self.factors.keys() & FACTORS.keys():
            raise ValueError(f"factors: '{min(ours)}' is one of ours. Give yours another name.")
        known = [*FACTORS, *self.factors]
        for name, study in self.studies.items():
            for factor in study.vary if isinstance(study, Experiment) else ():
                if factor not in known:
                    raise ValueError(
                        f"studies.{name}.vary: there is no factor '{factor}'. "
                        + suggest(factor, known)
                    )
        return self

    def _check_requirements_models(self, name: str, study: Requirements) -> None:
        known = [*BLOCK_MODELS, *MODELS, *self.models]
        for key, models in (("models", study.models), ("sweep_models", study.sweep_models or [])):
            for model in models:
                if model not in known:
                    raise ValueError(
                        f"studies.{name}.{key}: there is no model '{model}'. "
                        + suggest(model, known)
                    )
                if model in BLOCK_MODELS and model in self.models:
                    raise ValueError(
                        f"studies.{name}.{key}: '{model}' is one of ours in a requirements study. "
                        "Give yours another name."
                    )

    def disaggregation(self, name: str) -> DisaggregationStudy:
        return cast(DisaggregationStudy, self.studies[name])

    def experiment(self, name: str) -> Experiment:
        return cast(Experiment, self.studies[name])

    def households(self, name: str) -> Households:
        return cast(Households, self.studies[name])

    def regressed(self, name: str) -> Households | Published:
        return cast(Households | Published, self.studies[name])

    def requirements(self, name: str) -> Requirements:
        return cast(Requirements, self.studies[name])
