"""Plans a requirements study, and reads its results."""

import json
from math import ceil
from typing import Any

from nilm_effects import names
from nilm_effects.errors import UserError
from nilm_effects.io.frames import read_csv
from nilm_effects.models.plugins import external
from nilm_effects.preprocessing.blocks.storage import read_blocks_metadata
from nilm_effects.preprocessing.metadata import BlocksMetadata
from nilm_effects.report.results import RequirementsResults
from nilm_effects.studies import cost
from nilm_effects.studies.houses import Houses, unify_spelling
from nilm_effects.studies.interface import FinishedStudy, Sources, StudyKind
from nilm_effects.studies.jobs import Plan, Sweeps
from nilm_effects.studies.requirements.training_runs import is_tuned

JOB_S = 120  # the work that is worth a job of its own
MOST_PARTS = 40


def _add_to_plan(plan: Plan, name: str) -> None:
    study = plan.config.requirements(name)
    houses = Houses(plan.config.datasets[study.dataset], plan.houses.setdefault(study.dataset, {}))
    found = {a: houses.choose(a, study.houses) for a in unify_spelling(study.appliances)}
    if all(len(named) < 2 for named in found.values()):
        raise UserError(
            f"{houses.where}: a model is tested on houses that it never saw, so an appliance must "
            "be metered in at least two. Add houses."
        )
    costs = {(a, m): cost.of_sweep(study, a, m, found[a]) for a in found for m in study.models}
    parts = {
        (appliance, model): min(
            ceil(seconds / JOB_S) or 1, study.folds if is_tuned(study, model) else MOST_PARTS
        )
        for (appliance, model), (_, seconds) in costs.items()
    }
    houses.check_appliances("thresholds_w", study.thresholds_w)
    for model in plan.config.models.keys() & study.disaggregators:
        external.source_hash(plan.config.models[model])  # this fails if its code cannot be found
    part_s = {key: own.seconds / parts[key] for key, own in costs.items()}
    plan.sweeps[name], plan.costs[name] = Sweeps(found, parts, part_s), cost.total(costs.values())


def _read_houses(study: FinishedStudy) -> list[BlocksMetadata]:
    houses = sorted(read_csv(study.folder / "blocks.csv").house.unique(), key=names.natural)
    return [read_blocks_metadata(study.folder / "jobs" / names.slug(h) / "blocks") for h in houses]


def _read_sources(study: FinishedStudy) -> Sources:
    fits = json.loads((study.folder / "jobs" / "fits.json").read_bytes())
    return Sources([], _read_houses(study), fits)


def _read_results(
    study: FinishedStudy, inspections: list[Any], provenance: Any
) -> RequirementsResults:
    settings = study.config.requirements(study.name)
    tables = study.read_tables(["scores", "curves", "requirements", "blocks"])
    dataset, houses = study.config.datasets[settings.dataset], _read_houses(study)
    return RequirementsResults(
        study.name, settings, dataset, tables, houses, inspections, provenance
    )


REQUIREMENTS = StudyKind(_add_to_plan, _read_sources, _read_results)
