"""Chooses the houses of a households study or an experiment, and groups its tasks into jobs."""

from collections.abc import Iterable, Mapping
from itertools import chain
from math import ceil

import numpy as np

from nilm_effects.activations import require_known_appliances
from nilm_effects.config.households import DisaggregationStudy
from nilm_effects.config.plugins import Plugin
from nilm_effects.errors import UserError, suggest
from nilm_effects.models.plugins import external
from nilm_effects.names import appliances, natural
from nilm_effects.registry.models import network_of
from nilm_effects.studies import cost
from nilm_effects.studies.households.tasks import CaseHouses, Task
from nilm_effects.studies.houses import Houses, unify_spelling
from nilm_effects.studies.jobs import Job, Plan

JOB_S = 180  # the work that a job aims for, in seconds of one core on the reference machine
FEWEST_JOBS = 2  # in a small study, so that it still uses two cores
EVALUATION_S = 0.3  # to apply a trained model to one house
ADAPTATION_S = 8  # to fine-tune it there


def choose_houses(plan: Plan, name: str) -> list[CaseHouses]:
    """Return the houses of each case, and add them to the plan."""
    study = plan.config.disaggregation(name)
    own, scored = (open_dataset(plan, key) for key in (study.dataset, study.scored_dataset))
    if study.test_dataset and _has_same_files(own, scored):
        raise UserError(
            "`test_dataset` has the same readings as `dataset`, so its houses would be seen in "
            "training. Use `folds` or `test_houses` to test within one data set."
        )
    cases: dict[tuple[str, float], CaseHouses] = {}
    spellings = unify_spelling(case.appliance for case in study.cases)
    for case, appliance in zip(study.cases, spellings, strict=True):
        houses, tested = own.choose(case.appliance, study.houses_of(case)), []
        if study.test_dataset or study.test_houses_of(case):
            tested = scored.choose(case.appliance, study.test_houses_of(case))
        for period_s in case.periods:  # a case can be listed twice, with other houses
            known = cases.get((appliance, period_s), CaseHouses(appliance, period_s, [], []))
            cases[appliance, period_s] = known._replace(
                houses=_merge(known.houses, houses, [] if study.test_dataset else tested),
                test_houses=_merge(known.test_houses, tested),
            )
    check_appliance_keys(study, chain(*own.meters.values(), *scored.meters.values()))
    plugins = {model: plan.config.models.get(model) for model in study.models}
    check_adaptation(study, plugins)
    for plugin in filter(None, plugins.values()):
        external.source_hash(plugin)  # this fails if its code cannot be found
    plan.targets[name] = [target for case in cases.values() for target in case.targets]
    return list(cases.values())


def open_dataset(plan: Plan, dataset: str) -> Houses:
    return Houses(plan.config.datasets[dataset], plan.houses.setdefault(dataset, {}))


def check_appliance_keys(study: DisaggregationStudy, meters: Iterable[str]) -> None:
    """Raise an error if a setting that is given by appliance has a misspelt one."""
    metered = appliances(meters)
    for key in ("min_on_s", "min_off_s", "thresholds_w"):
        require_known_appliances(key, getattr(study, key), metered)


def check_adaptation(study: DisaggregationStudy, plugins: Mapping[str, Plugin | None]) -> None:
    for model, plugin in plugins.items():
        if study.adapts and (network_of(model).is_baseline or (plugin and plugin.nilmtk)):
            raise UserError(
                f"`adapt_days` fine-tunes a network's weights, which is not possible for the model "
                f"'{model}'. Score that model in a study without `adapt_days`."
            )


def check_response(response: str, responses: list[str]) -> None:
    if response not in responses:
        choices = suggest(response, responses)
        raise UserError(f"response: the study has no score '{response}'. {choices}")


def is_nilmtk(plan: Plan, model: str) -> bool:
    return model in plan.config.models and bool(plan.config.models[model].nilmtk)


def add_jobs(plan: Plan, name: str, tasks: dict[str, list[Task]]) -> None:
    """Group each model's tasks into jobs, and add them and their cost to the plan.

    The costs are fixed figures, so that the jobs are the same on every machine.
    """
    seconds = {
        model: np.array([_estimate_s(plan, name, model, task) for task in own])
        for model, own in tasks.items()
    }
    job_s = min(JOB_S, sum(own.sum() for own in seconds.values()) / FEWEST_JOBS)
    jobs = plan.jobs[name] = []
    for model, own_s in seconds.items():
        if is_nilmtk(plan, model):  # it starts a process for each fit, of unknown cost
            numbers = np.arange(len(own_s))
        else:
            count = ceil(own_s.sum() / job_s - 1e-6)
            numbers = ((own_s.cumsum() - own_s / 2) / own_s.sum() * count).astype(int)
        for places in np.split(np.arange(len(own_s)), np.flatnonzero(np.diff(numbers)) + 1):
            start_s = 0 if network_of(model).is_baseline else cost.START_S
            own = [tasks[model][place] for place in places]
            jobs.append(Job(model, own, start_s + float(own_s[places].sum())))
    fits = sum(map(len, tasks.values()))
    plan.costs[name] = cost.Cost(fits, sum(job.seconds for job in jobs))


def _estimate_s(plan: Plan, name: str, model: str, task: Task) -> float:
    study = plan.config.disaggregation(name)
    period_s, houses = task.training[0].series.period_s, task.training_houses or len(task.training)
    training_s = cost.of_fit(study, model, period_s, plan.config.datasets[study.dataset], houses)
    adapted = sum(bool(evaluation.adapt_days) for evaluation in task.evaluations)
    return training_s + EVALUATION_S * len(task.evaluations) + ADAPTATION_S * adapted


def _has_same_files(one: Houses, other: Houses) -> bool:
    first, second = one.dataset, other.dataset
    if first.path and second.path:
        return first.path.resolve() == second.path.resolve()
    return not (first.path or second.path) and first.simulation.seed == second.simulation.seed


def _merge(*houses: list[str]) -> list[str]:
    return sorted(set(chain(*houses)), key=natural)
