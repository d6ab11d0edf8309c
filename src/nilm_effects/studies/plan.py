"""Turns the config and the headers of the data files into a plan, and refuses a bad config."""

from collections.abc import Mapping
from typing import Any

from nilm_effects.config import Config
from nilm_effects.config.datasets import Dataset
from nilm_effects.config.fields import validated
from nilm_effects.config.studies import TrainedStudy
from nilm_effects.datasets.load import how_to_get, not_read
from nilm_effects.errors import UserError
from nilm_effects.registry.models import BASELINES, BLOCK_MODELS
from nilm_effects.studies.experiment.kind import EXPERIMENT
from nilm_effects.studies.households.kind import HOUSEHOLDS, PUBLISHED_SCORES
from nilm_effects.studies.jobs import Plan
from nilm_effects.studies.requirements.kind import REQUIREMENTS

KINDS = {
    "households": HOUSEHOLDS,
    "experiment": EXPERIMENT,
    "published": PUBLISHED_SCORES,
    "requirements": REQUIREMENTS,
}


def make_plan(values: Mapping[str, Any], origin: str) -> Plan:
    """Return the plan of the studies that the config runs. `origin` names its file in errors."""
    plan = Plan(validated(Config, values, origin))
    for name in plan.config.run:
        study = plan.config.studies[name]
        try:
            if isinstance(study, TrainedStudy):
                datasets = {key: plan.config.datasets[key] for key in study.datasets.values()}
                if step := next(filter(None, map(_missing_step, datasets.values())), None):
                    plan.waiting[name] = step
                    continue
                plan.not_read.update({key: not_read(found) for key, found in datasets.items()})
            KINDS[study.kind].add_to_plan(plan, name)
        except (UserError, OSError) as error:
            raise UserError(f"{origin}: studies.{name}: {error}") from None
    return plan


def needs_keras(plan: Plan) -> bool:
    """Return whether any study of the run trains a network in this Python environment."""
    studies = [plan.config.studies[name] for name in plan.costs]
    models = {model for study in studies for model in getattr(study, "models", ())}
    on_features = {name for name, row in BLOCK_MODELS.items() if row.sees == "features"}
    outside = {name for name, plugin in plan.config.models.items() if plugin.nilmtk}
    return bool(models - {*BASELINES, *on_features, *outside})


def _missing_step(dataset: Dataset) -> str | None:
    if dataset.path is None or any(dataset.path.glob("[!.]*")):
        return None
    return how_to_get(dataset)
