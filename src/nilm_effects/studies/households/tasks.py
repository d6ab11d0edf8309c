"""Lists the tasks of a households study. A task trains one model and applies it to its tests."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nilm_effects.config.households import DisaggregationStudy
from nilm_effects.errors import UserError
from nilm_effects.models.training.recipes import is_learnt_together
from nilm_effects.registry.factors import UNCHANGED, Variant
from nilm_effects.registry.models import network_of


class Target(NamedTuple):
    """One house in one case. Every model and seed is scored on it."""

    house: str
    appliance: str
    period_s: float


class SeriesKey(NamedTuple):
    dataset: str
    house: str
    period_s: float


class Recording(NamedTuple):
    """A house as a model sees it. All but `series` are for an experiment that changes it."""

    series: SeriesKey
    variant: Variant = UNCHANGED
    donor: SeriesKey | None = None
    location: tuple[float, float] | None = None  # latitude and longitude
    function: str | None = None  # the import path of a user's own factor


class Evaluation(NamedTuple):
    """A house that a trained model is applied to."""

    recording: Recording
    adapt_days: float = 0


class Task(NamedTuple):
    appliances: tuple[str, ...]  # several only if one model learns them together
    period_s: float  # of the case
    seed: int
    fold: int
    training: tuple[Recording, ...]  # with `split: time`, the test house itself
    evaluations: tuple[Evaluation, ...]  # none for the model that is trained on all houses
    training_days: float | None = None
    training_houses: int | None = None  # how many of `training` to take, from its start


class CaseHouses(NamedTuple):
    """The houses of one appliance at one period."""

    appliance: str
    period_s: float
    houses: list[str]  # of the study's `dataset`
    test_houses: list[str]  # if the study fixes them

    @property
    def targets(self) -> list[Target]:
        scored = self.test_houses or self.houses
        return [Target(house, self.appliance, self.period_s) for house in scored]


class Fold(NamedTuple):
    training: list[str]
    tested: list[str]


def divide_houses(study: DisaggregationStudy, case: CaseHouses) -> list[Fold]:
    """Return the training houses and the test houses of each model that a case needs."""
    houses = case.houses
    if study.split == "time":
        return [Fold([house], [house]) for house in houses]
    if study.test_dataset:
        return [Fold(houses, case.test_houses)]
    count = min(study.folds or len(houses), len(houses))
    groups = [case.test_houses] if case.test_houses else [houses[i::count] for i in range(count)]
    folds = [Fold([house for house in houses if house not in group], group) for group in groups]
    if not folds[0].training:
        raise UserError(
            f"`split: unseen_house` needs two houses or more with {case.appliance} at "
            f"{case.period_s:g} s, and one of them must be left for training. Add houses, or split "
            "by `time`."
        )
    return folds


def list_tasks(study: DisaggregationStudy, model: str, cases: list[CaseHouses]) -> list[Task]:
    """Return a model's task for each case, fold and seed. Tasks of one period are neighbours."""
    by_fit: dict[Task, list[str]] = defaultdict(list)
    for case in sorted(cases, key=lambda case: case.period_s):
        shares = network_of(model).takes_sequences and is_learnt_together(case.appliance, study)
        for number, fold in enumerate(divide_houses(study, case), start=1):
            training = _as_recordings(study.dataset, fold.training, case.period_s)
            tested = _as_recordings(study.scored_dataset, fold.tested, case.period_s)
            for seed in sorted(study.seeds):
                task = Task(
                    appliances=() if shares else (case.appliance,),
                    period_s=case.period_s,
                    seed=seed,
                    fold=0 if study.split == "time" else number,
                    training=training,
                    evaluations=tuple(Evaluation(house, study.adapt_days) for house in tested),
                )
                by_fit[task].append(case.appliance)
    return [task._replace(appliances=tuple(sorted(own))) for task, own in by_fit.items()]


def list_tasks_on_all_houses(study: DisaggregationStudy, cases: list[CaseHouses]) -> list[Task]:
    """Return a task for each case that trains on every house of `dataset`, with the lowest seed."""
    tasks = []
    for case in cases:
        training = _as_recordings(study.dataset, case.houses, case.period_s)
        tasks.append(Task((case.appliance,), case.period_s, min(study.seeds), 0, training, ()))
    return tasks


def list_recordings(tasks: Iterable[Task]) -> Iterator[Recording]:
    for task in tasks:
        yield from (evaluation.recording for evaluation in task.evaluations)
        yield from task.training


def list_series(tasks: Iterable[Task]) -> list[SeriesKey]:
    """Return every series that these tasks read, without repeats."""
    keys = (key for found in list_recordings(tasks) for key in (found.series, found.donor) if key)
    return list(dict.fromkeys(keys))


def _as_recordings(dataset: str, houses: list[str], period_s: float) -> tuple[Recording, ...]:
    return tuple(Recording(SeriesKey(dataset, house, period_s)) for house in houses)
