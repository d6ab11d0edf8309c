"""The plan of a run: the houses that each study reads, and the fits that each job trains."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from nilm_effects.config import Config
from nilm_effects.datasets import HouseFiles
from nilm_effects.models.training.recipes import is_learnt_together
from nilm_effects.registry.models import network_of
from nilm_effects.studies import cost


class Target(NamedTuple):
    """One house in one case. Every model and seed is scored on it."""

    house: str
    appliance: str
    period_s: float


class Job(NamedTuple):
    """The fits that share one start-up: every seed of these models, for these appliances."""

    house: str
    period_s: float
    appliances: tuple[str, ...]
    models: tuple[str, ...]


class Sweeps(NamedTuple):
    """The work of a requirements study."""

    houses: dict[str, list[str]]  # by appliance
    parts: dict[tuple[str, str], int]  # the number of jobs, by appliance and model
    part_s: dict[tuple[str, str], float]  # roughly how long each takes


@dataclass(frozen=True)
class Plan:
    config: Config
    targets: dict[str, list[Target]] = field(default_factory=dict)  # by study that regresses
    sweeps: dict[str, Sweeps] = field(default_factory=dict)  # by requirements study
    # By data set and name, for those that a job needs.
    houses: dict[str, dict[str, HouseFiles]] = field(default_factory=dict)
    waiting: dict[str, str] = field(default_factory=dict)  # by study: the step that gets its data
    not_read: dict[str, list[str]] = field(default_factory=dict)  # sentences, by data set
    costs: dict[str, cost.Cost] = field(default_factory=dict)  # by study, for each that trains

    def jobs(self, study: str) -> list[Job]:
        """Group a study's fits into jobs.

        A sequence model has jobs of its own, each for several appliances.
        """
        spec, together = self.config.households(study), defaultdict(list)
        for model in sorted(spec.models):
            is_alone = network_of(model).takes_sequences
            together[model if is_alone else ""].append(model)
        groups: dict[tuple[str, float, tuple[str, ...], str], list[str]] = defaultdict(list)
        for house, appliance, period_s in self.targets[study]:
            for models in together.values():
                shares = network_of(models[0]).takes_sequences and is_learnt_together(
                    appliance, spec
                )
                groups[house, period_s, tuple(models), "" if shares else appliance].append(
                    appliance
                )
        return [
            Job(house, period_s, tuple(sorted(appliances)), models)
            for (house, period_s, models, _), appliances in groups.items()
        ]
