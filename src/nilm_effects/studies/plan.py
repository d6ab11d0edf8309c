"""From the config and the data's headers to the list of jobs. Bad config is refused here."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from nilm_effects import names
from nilm_effects.analysis.terms import check_names
from nilm_effects.config import (
    RESPONSES,
    THRESHOLDS_W,
    Case,
    Config,
    Dataset,
    Households,
    Method,
    Published,
    validated,
)
from nilm_effects.datasets import House, characteristics, find_house, format_of, refit
from nilm_effects.errors import UserError, suggest
from nilm_effects.files import PUBLISHED

# The shipped data sets that may be absent: their format and path, and how to get them.
MAY_BE_ABSENT = {("refit", Path("data/refit")): refit.HOW_TO_GET}


class Job(NamedTuple):
    """The fits that share one start-up: every model and seed of a house, appliance and period."""

    house: str
    appliance: str
    period_s: float


@dataclass(frozen=True)
class Plan:
    config: Config
    jobs: dict[str, list[Job]]  # by study, for each that runs
    houses: dict[str, dict[str, House]]  # by data set and name, for those that a job needs
    waiting: dict[str, str]  # by study: the step that gets its data

    def households(self, study: str) -> Households:
        spec = self.config.studies[study]
        assert isinstance(spec, Households)
        return spec


def make_plan(values: Mapping[str, Any], origin: str) -> Plan:
    """`origin` names the config file in errors."""
    plan = Plan(validated(Config, values, origin), {}, {}, {})
    for name in plan.config.run:
        study = plan.config.studies[name]
        try:
            if isinstance(study, Published):
                homes = characteristics.read_all(PUBLISHED / "houses.csv", study.terms)
                _check_analysis(study.analysis, homes, ["mae"])
                plan.jobs[name] = []
            elif step := _missing_step(dataset := plan.config.datasets[study.dataset]):
                plan.waiting[name] = step
            else:
                plan.jobs[name] = _jobs(study, dataset, plan.houses.setdefault(study.dataset, {}))
        except (UserError, OSError) as error:
            raise UserError(f"{origin}: studies.{name}: {error}") from None
    return plan


def _missing_step(dataset: Dataset) -> str | None:
    if dataset.path is None or any(dataset.path.glob("[!.]*")):
        return None
    step = MAY_BE_ABSENT.get((dataset.format, dataset.path))
    return step and step.format(path=dataset.path)


def _jobs(study: Households, dataset: Dataset, used: dict[str, House]) -> list[Job]:
    reader, where = format_of(dataset), str(dataset.path or "the simulation")
    present = reader.houses(dataset)
    for house in dataset.channels.keys() - {"all"}:
        find_house(house, present, f"`channels` of {where}")
    meters: dict[str, list[str]] = {}

    def houses_of(case: Case) -> list[House]:
        wanted = study.houses_of(case)
        houses = [find_house(name, present, where) for name in wanted] if wanted else present
        for house in houses:
            if house.name not in meters:
                meters[house.name] = names.appliances(reader.meters(dataset, house))
        metering = [h for h in houses if names.find_meter(case.appliance, meters[h.name])]
        if not metering:
            known = sorted({meter for house in houses for meter in meters[house.name]})
            raise UserError(
                f"{where}: none of the study's houses meters '{case.appliance}'. "
                + suggest(case.appliance, known)
            )
        # A house that was named stays in, so that the report can say why it has no score.
        return houses if wanted else metering

    jobs = []
    spellings: dict[str, str] = {}
    for case in study.cases:
        houses = sorted(houses_of(case), key=lambda house: names.natural(house.name))
        used |= {house.name: house for house in houses}
        appliance = spellings.setdefault(names.key(case.appliance), case.appliance)
        jobs += [Job(h.name, appliance, period_s) for period_s in case.periods for h in houses]
    metered = {*THRESHOLDS_W, *(meter for found in meters.values() for meter in found)}
    for appliance in study.thresholds_w:
        if not names.find_meter(appliance, metered):
            choices = suggest(appliance, sorted(metered))
            raise UserError(f"thresholds_w: no house meters '{appliance}'. {choices}")
    named = list(dict.fromkeys(job.house for job in jobs))
    homes = characteristics.of_dataset(dataset, named, study.terms)
    _check_analysis(study.analysis, homes, RESPONSES)
    return list(dict.fromkeys(jobs))


def _check_analysis(method: Method, homes: pd.DataFrame, responses: list[str]) -> None:
    if method.response not in responses:
        choices = suggest(method.response, responses)
        raise UserError(f"response: the study has no score '{method.response}'. {choices}")
    check_names(method, homes)
