"""The plan of a run: the houses that each study reads, and the fits that each job trains."""

from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from nilm_effects.config import Config
from nilm_effects.datasets import HouseFiles
from nilm_effects.names import natural
from nilm_effects.studies import cost
from nilm_effects.studies.households.tasks import SeriesKey, Target, Task, list_series


class Job(NamedTuple):
    """The tasks of one model that run in one process, and so share its start-up and compilation."""

    model: str
    tasks: list[Task]
    seconds: float  # of one core, on a reference machine


class Sweeps(NamedTuple):
    """The work of a requirements study."""

    houses: dict[str, list[str]]  # by appliance
    parts: dict[tuple[str, str], int]  # the number of jobs, by appliance and model
    part_s: dict[tuple[str, str], float]  # roughly how long each takes


@dataclass(frozen=True)
class Plan:
    config: Config
    targets: dict[str, list[Target]] = field(
        default_factory=dict
    )  # by study that has scores by case
    jobs: dict[str, list[Job]] = field(default_factory=dict)  # by households study or experiment
    sweeps: dict[str, Sweeps] = field(default_factory=dict)  # by requirements study
    # By data set and name, for those that a job needs.
    houses: dict[str, dict[str, HouseFiles]] = field(default_factory=dict)
    waiting: dict[str, str] = field(default_factory=dict)  # by study: the step that gets its data
    not_read: dict[str, list[str]] = field(default_factory=dict)  # sentences, by data set
    costs: dict[str, cost.Cost] = field(default_factory=dict)  # by study, for each that trains

    def series(self, study: str) -> list[SeriesKey]:
        """Return the resampled series that a study's training jobs read."""
        return list_series(chain.from_iterable(job.tasks for job in self.jobs.get(study, ())))

    def inspected(self, study: str) -> list[tuple[str, str]]:
        """Return the data set and name of each house whose data quality the report describes."""
        if study in self.sweeps:
            dataset = self.config.requirements(study).dataset
            houses = set(chain(*self.sweeps[study].houses.values()))
        elif study in self.jobs:
            dataset = self.config.disaggregation(study).scored_dataset
            houses = {key.house for key in self.series(study) if key.dataset == dataset}
        else:
            return []
        return [(dataset, house) for house in sorted(houses, key=natural)]
