"""The results of one study, as the report receives them."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from nilm_effects.config.datasets import Dataset
from nilm_effects.config.experiment import Experiment
from nilm_effects.config.households import AnalysisConfig, DisaggregationStudy
from nilm_effects.config.plugins import Plugin
from nilm_effects.config.requirements import Requirements
from nilm_effects.preprocessing.metadata import BlocksMetadata
from nilm_effects.registry.factors import Factor
from nilm_effects.report.glossary import metric_name


@dataclass(frozen=True)
class TrainingResults:
    """How the scores of a households study or an experiment were made."""

    study: DisaggregationStudy
    dataset: Dataset  # whose houses are scored
    plugins: dict[str, Plugin]
    scores: pd.DataFrame  # every column of scores.csv
    left_out: pd.DataFrame
    errors: pd.DataFrame
    predictions: list[Path]
    inspections: list[dict[str, Any]]  # of each house
    training_dataset: Dataset | None = None  # if that is another one


@dataclass(frozen=True)
class HouseholdsResults:
    name: str
    method: AnalysisConfig
    scores: pd.DataFrame  # as the analysis read them
    homes: pd.DataFrame
    tables: dict[str, pd.DataFrame] = field(repr=False)
    run: TrainingResults | None = None
    is_published: bool = False
    provenance: dict[str, Any] | None = field(default=None, repr=False)

    @property
    def simulated(self) -> bool:
        return "simulated" in self.scores

    @property
    def response(self) -> str:
        """The short name of the score that is analysed."""
        return metric_name(self.method.response)

    @cached_property
    def primary_tests(self) -> pd.DataFrame:
        """The rows of `overall`. With one appliance, the pooled rows would only repeat its own."""
        overall = self.tables["overall"]
        has_one_appliance = overall.appliance[~overall.pooled.astype(bool)].nunique() == 1
        return overall[~overall.pooled] if has_one_appliance else overall

    @property
    def widest_tests(self) -> pd.DataFrame:
        """The primary tests that cover every case."""
        tests = self.primary_tests
        return tests[tests.pooled] if tests.pooled.any() else tests

    def rows(self, table: str, appliance: str, period_s: float) -> pd.DataFrame:
        rows = self.tables[table]
        return rows[(rows.appliance == appliance) & (rows.period_s == period_s)]


@dataclass(frozen=True)
class RequirementsResults:
    name: str
    study: Requirements
    dataset: Dataset
    tables: dict[str, pd.DataFrame]  # scores, curves, requirements and blocks
    houses: list[BlocksMetadata]
    inspections: list[dict[str, Any]]
    provenance: dict[str, Any]

    @property
    def simulated(self) -> bool:
        return "simulated" in self.tables["blocks"]


@dataclass(frozen=True)
class ExperimentResults:
    name: str
    study: Experiment
    factors: dict[str, Factor]
    run: TrainingResults
    tables: dict[str, pd.DataFrame]  # contrasts, house_contrasts, sufficiency and swaps
    provenance: dict[str, Any]

    @property
    def simulated(self) -> bool:
        return "simulated" in self.run.scores

    @property
    def response(self) -> str:
        """The short name of the score that is compared."""
        return metric_name(self.study.analysis.response)


StudyResults = HouseholdsResults | ExperimentResults | RequirementsResults
