"""Plans a households study and reads its results, and does the same for the published scores."""

from functools import partial
from typing import Any

import pandas as pd

from nilm_effects.analysis.scores import read_scores
from nilm_effects.analysis.signal_measures import MEASURES, load_terms
from nilm_effects.analysis.terms import check_names
from nilm_effects.config.households import AnalysisConfig, Households
from nilm_effects.datasets import characteristics
from nilm_effects.errors import UserError, suggest
from nilm_effects.files import PUBLISHED
from nilm_effects.io.frames import read_csv
from nilm_effects.metrics import RESPONSES
from nilm_effects.models.plugins import external
from nilm_effects.preprocessing.metadata import identify
from nilm_effects.preprocessing.predictions import list_predictions, read_prediction_metadata
from nilm_effects.report.results import HouseholdsResults, TrainingResults
from nilm_effects.studies import cost
from nilm_effects.studies.houses import Houses, unify_spelling
from nilm_effects.studies.interface import FinishedStudy, Sources, StudyKind
from nilm_effects.studies.jobs import Plan, Target

TABLES = (
    "selection comparisons periods skill models ranking overall findings effects steps diagnostics "
    "summary fragility stability"
).split()


def _add_to_plan(plan: Plan, name: str) -> None:
    study = plan.config.households(name)
    houses = Houses(plan.config.datasets[study.dataset], plan.houses.setdefault(study.dataset, {}))
    plan.targets[name] = _list_targets(study, houses)
    for key in ("min_on_s", "min_off_s", "thresholds_w"):
        houses.check_appliances(key, getattr(study, key))
    plan.costs[name] = cost.total(
        cost.of_job(study, job.models, job.period_s, houses.dataset) for job in plan.jobs(name)
    )
    for model in plan.config.models.keys() & study.models:
        external.source_hash(plan.config.models[model])  # this fails if its code cannot be found


def _list_targets(study: Households, houses: Houses) -> list[Target]:
    targets = []
    appliances = unify_spelling(case.appliance for case in study.cases)
    for case, appliance in zip(study.cases, appliances, strict=True):
        found = houses.choose(case.appliance, study.houses_of(case))
        if study.split == "unseen_house" and len(found) < 2:
            raise UserError(
                f"{houses.where}: `split: unseen_house` needs two houses or more with {appliance}. "
                "Add houses, or split by `time`."
            )
        targets += [Target(h, appliance, period_s) for period_s in case.periods for h in found]
    named = list(dict.fromkeys(target.house for target in targets))
    load = partial(characteristics.load, houses.dataset, named)
    homes = load_terms(study.terms, load, pd.DataFrame(index=named, columns=MEASURES, dtype=float))
    _check_analysis(study.analysis, homes, RESPONSES)
    return list(dict.fromkeys(targets))


def _check_analysis(method: AnalysisConfig, homes: pd.DataFrame, responses: list[str]) -> None:
    if method.response not in responses:
        choices = suggest(method.response, responses)
        raise UserError(f"response: the study has no score '{method.response}'. {choices}")
    check_names(method, homes)


def _read_sources(study: FinishedStudy) -> Sources:
    dataset = study.config.datasets[study.config.households(study.name).dataset]
    houses = list(map(read_prediction_metadata, list_predictions(study.folder / "predictions")))
    fits = [identify(house) | fit for house in houses for fit in house["fits"]]
    return Sources(characteristics.files_of(dataset), houses, fits)


def _read_results(
    study: FinishedStudy, inspections: list[Any], provenance: Any
) -> HouseholdsResults:
    config, settings = study.config, study.config.households(study.name)
    training = TrainingResults(
        settings,
        config.datasets[settings.dataset],
        config.models,
        read_csv(study.folder / "scores.csv"),
        read_csv(study.folder / "left_out.csv"),
        read_csv(study.folder / "errors.csv"),
        list_predictions(study.folder / "predictions"),
        inspections,
    )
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
