"""Plans an experiment and reads its results."""

from typing import Any

import pandas as pd

from nilm_effects.metrics import RESPONSES
from nilm_effects.models.plugins import external
from nilm_effects.report.results import ExperimentResults
from nilm_effects.studies.experiment.variants import VariantPlanner, describe_factors
from nilm_effects.studies.households import planning
from nilm_effects.studies.households.kind import read_training, read_training_sources
from nilm_effects.studies.households.tasks import list_tasks
from nilm_effects.studies.houses import find_metering
from nilm_effects.studies.interface import FinishedStudy, StudyKind
from nilm_effects.studies.jobs import Plan

TABLES = ["contrasts", "house_contrasts", "sufficiency", "swaps"]


def _add_to_plan(plan: Plan, name: str) -> None:
    study = plan.config.experiment(name)
    cases = planning.choose_houses(plan, name)
    planning.check_response(study.analysis.response, RESPONSES)
    houses = planning.open_dataset(plan, study.scored_dataset)
    scored = {target.house for target in plan.targets[name]}
    for removed in study.vary.get("remove", ()):
        meters = {
            house.name: houses.meters_of(house) for house in houses.present if house.name in scored
        }
        find_metering(str(removed), meters, "`vary.remove`")
    for factor in study.vary.keys() & plan.config.factors.keys():
        external.hash_package_of(plan.config.factors[factor].function)  # which must exist

    planner, tasks = VariantPlanner(plan, name), {}
    for model in study.models:
        own = [task for base in list_tasks(study, model, cases) for task in planner.expand(base)]
        # Fits at one period have the same shapes, so neighbours can share their compiled code.
        tasks[model] = sorted(own, key=lambda task: task.training[0].series.period_s)
    planning.add_jobs(plan, name, tasks)


def _read_results(
    study: FinishedStudy, inspections: list[Any], provenance: Any
) -> ExperimentResults:
    settings = study.config.experiment(study.name)
    return ExperimentResults(
        study.name,
        settings,
        describe_factors(study.config, study.name),
        read_training(study, inspections, errors=pd.DataFrame()),
        study.read_tables(TABLES),
        provenance,
    )


EXPERIMENT = StudyKind(_add_to_plan, read_training_sources, _read_results)
