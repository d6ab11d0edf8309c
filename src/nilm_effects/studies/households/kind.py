"""Plans a households study and reads its results, and does the same for the published scores."""

import json
from functools import partial
from typing import Any

import pandas as pd

from nilm_effects.analysis.scores import read_scores
from nilm_effects.analysis.signal_measures import MEASURES, load_terms
from nilm_effects.analysis.terms import check_names
from nilm_effects.config.households import AnalysisConfig
from nilm_effects.datasets import characteristics
from nilm_effects.files import PUBLISHED
from nilm_effects.io.frames import read_csv
from nilm_effects.metrics import RESPONSES
from nilm_effects.preprocessing.metadata import identify
from nilm_effects.preprocessing.predictions import list_predictions, read_prediction_metadata
from nilm_effects.report.results import HouseholdsResults, TrainingResults
from nilm_effects.studies.households import planning
from nilm_effects.studies.households.tasks import list_tasks, list_tasks_on_all_houses
from nilm_effects.studies.interface import FinishedStudy, Sources, StudyKind
from nilm_effects.studies.jobs import Plan

TABLES = (
    "selection comparisons periods skill models ranking overall findings effects steps diagnostics "
    "summary fragility stability"
).split()


def _add_to_plan(plan: Plan, name: str) -> None:
    study = plan.config.households(name)
    cases = planning.choose_houses(plan, name)
    scored = list(dict.fromkeys(target.house for target in plan.targets[name]))
    load = partial(characteristics.load, plan.config.datasets[study.scored_dataset], scored)
    homes = load_terms(study.terms, load, pd.DataFrame(index=scored, columns=MEASURES, dtype=float))
    _check_analysis(study.analysis, homes, RESPONSES)
    tasks = {model: list_tasks(study, model, cases) for model in study.models}
    if study.split == "unseen_house" and study.train_on_all:
        for model in tasks:
            if not planning.is_nilmtk(plan, model):  # such a model cannot be saved
                tasks[model] += list_tasks_on_all_houses(study, cases)
    planning.add_jobs(plan, name, tasks)


def _check_analysis(method: AnalysisConfig, homes: pd.DataFrame, responses: list[str]) -> None:
    planning.check_response(method.response, responses)
    check_names(method, homes)


def _read_sources(study: FinishedStudy) -> Sources:
    dataset = study.config.datasets[study.config.households(study.name).scored_dataset]
    return read_training_sources(study)._replace(tables=characteristics.files_of(dataset))


def read_training_sources(study: FinishedStudy) -> Sources:
    """Return the houses that a households study or an experiment read, and its fits."""
    houses = json.loads((study.folder / "jobs" / "sources.json").read_bytes())
    fits, timed = [], set()
    for metadata in map(read_prediction_metadata, list_predictions(study.folder / "predictions")):
        which = identify(metadata) | dict(metadata.get("variant", {}))
        for fit in metadata["fits"]:
            if fit.get("cached_as") in timed:  # one model can serve many houses and levels
                del fit["seconds"]
            elif "cached_as" in fit:
                timed.add(fit["cached_as"])
            fits.append(which | fit)
    return Sources([], houses, fits)


def read_training(
    study: FinishedStudy, inspections: list[Any], errors: pd.DataFrame
) -> TrainingResults:
    config, settings = study.config, study.config.disaggregation(study.name)
    return TrainingResults(
        settings,
        config.datasets[settings.scored_dataset],
        config.models,
        read_csv(study.folder / "scores.csv"),
        read_csv(study.folder / "left_out.csv"),
        errors,
        list_predictions(study.folder / "predictions"),
        inspections,
        config.datasets[settings.dataset] if settings.test_dataset else None,
    )


def _read_results(
    study: FinishedStudy, inspections: list[Any], provenance: Any
) -> HouseholdsResults:
    training = read_training(study, inspections, read_csv(study.folder / "errors.csv"))
    return _read_analysis(study, training, provenance)


def _read_analysis(
    study: FinishedStudy, training: TrainingResults | None, provenance: Any
) -> HouseholdsResults:
    method = study.config.regressed(study.name).analysis
    scores = read_scores(study.folder / "scores.csv", method.response)
    homes = pd.read_parquet(study.folder / "jobs" / "homes.parquet")
    tables = study.read_tables(TABLES)
    return HouseholdsResults(
        study.name, method, scores, homes, tables, training, not training, provenance
    )


def _add_published_to_plan(plan: Plan, name: str) -> None:
    study = plan.config.regressed(name)
    homes = characteristics.read_all(PUBLISHED / "houses.csv", study.terms)
    _check_analysis(study.analysis, homes, ["mae"])
    plan.targets[name] = []


HOUSEHOLDS = StudyKind(_add_to_plan, _read_sources, _read_results)
PUBLISHED_SCORES = StudyKind(
    _add_published_to_plan,
    lambda _: Sources([PUBLISHED / "mae.csv", PUBLISHED / "houses.csv"]),
    lambda study, _, provenance: _read_analysis(study, None, provenance),
)
