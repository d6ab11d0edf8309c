"""What the rules ask of a plan: each job's wildcards, and the settings that decide its result.

Settings are sorted JSON, the one kind of param that Snakemake reruns for exactly when a value
changes. They hold the job's own slice of the config and a hash of its code.
"""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from nilm_effects.config import Households, Source, Split
from nilm_effects.datasets import characteristics, is_simulated, module_of
from nilm_effects.files import PUBLISHED
from nilm_effects.models import NETWORKS
from nilm_effects.names import house_key
from nilm_effects.studies.code import code_hash
from nilm_effects.studies.plan import Job, Plan


def slug(name: str | float) -> str:
    """Any name as one safe part of a path. Different names stay different."""
    text = name if isinstance(name, str) else f"{name:.12g}"
    if re.fullmatch(r"[a-z0-9][a-z0-9_.]{0,60}", text):
        return text
    return f"{re.sub('[^A-Za-z0-9]', '', text)[:40]}-{_digest(text)}"


def _slugs(job: Job) -> tuple[str, str, str]:
    return slug(job.house), slug(job.appliance), slug(job.period_s)


class Wiring:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.studies = list(plan.jobs)
        self.trained = [study for study, jobs in plan.jobs.items() if jobs]
        self._jobs = {
            (study, *_slugs(job)): job for study, jobs in plan.jobs.items() for job in jobs
        }
        self._houses = {
            (dataset, slug(name)): house
            for dataset, houses in plan.houses.items()
            for name, house in houses.items()
        }
        self._wildcards = {
            (study, job): self._name(study, job)
            for study in self.trained
            for job in plan.jobs[study]
        }

    def _name(self, study: str, job: Job) -> SimpleNamespace:
        """A training job's wildcards. Its `key` covers its own settings and all before them."""
        house, appliance, period = _slugs(job)
        dataset = self.plan.households(study).dataset
        w = SimpleNamespace(
            study=study, dataset=dataset, house=house, appliance=appliance, period=period
        )
        w.key = _digest([self.load(w), self.resample(w), self.train(w)])
        return w

    def paths(self, pattern: str, study: str) -> list[str]:
        """`pattern` filled in for each of a study's jobs, without repeats."""
        found = (self.path(pattern, study, job) for job in self.plan.jobs[study])
        return list(dict.fromkeys(found))

    def path(self, pattern: str, study: str, job: Job) -> str:
        return str(pattern).format(**vars(self._wildcards[study, job]))

    def job(self, w: Any) -> Job:
        return self._jobs[w.study, w.house, w.appliance, w.period]

    def load(self, w: Any) -> str:
        source = self.plan.config.datasets[w.dataset]
        house = self._houses[w.dataset, w.house]
        return _settings(
            "load",
            [module_of(source)],
            stamp=[_stamp(house.files), is_simulated(source)],
            source=_only(Source, source) | self._own_part(source, house.name),
            house=house,
        )

    def resample(self, w: Any) -> str:
        cleaning = self.plan.config.datasets[w.dataset].cleaning
        return _settings("resample", period_s=float(w.period), cleaning=cleaning)

    def check(self, w: Any) -> str:
        study = self.plan.households(w.study)
        jobs = [[*job, study.threshold_w(job.appliance)] for job in self.plan.jobs[w.study]]
        return _settings("check", study=w.study, jobs=jobs, plan=_only(Split, study))

    def train(self, w: Any) -> str:
        study, appliance = self.plan.households(w.study), self.job(w).appliance
        return _settings(
            "train",
            [f"nilm_effects.models.{model}" for model in study.models],
            stamp=[NETWORKS[model] for model in sorted(study.models)],
            appliance=appliance,
            threshold_w=study.threshold_w(appliance),
            plan=_only(Split, study),
            models=sorted(study.models),
            seeds=sorted(study.seeds),
            training=study.training,
        )

    def score(self, w: Any) -> str:
        return _settings("score", stamp=self.plan.jobs[w.study])  # the rows follow their order

    def published(self, w: Any) -> str:
        return _settings("published", stamp=_stamp([PUBLISHED / "mae.csv"]))

    def describe(self, w: Any) -> str:
        study = self.plan.config.studies[w.study]
        if not isinstance(study, Households):
            path = PUBLISHED / "houses.csv"
            return _settings("describe", stamp=_stamp([path]), dataset=None, terms=study.terms)
        dataset = self.plan.config.datasets[study.dataset]
        file = characteristics.file_of(dataset)
        stamp = _stamp([file] if file else [])
        return _settings("describe", stamp=stamp, dataset=dataset, terms=study.terms)

    def select(self, w: Any) -> str:
        return _settings("select", method=self.plan.config.studies[w.study].analysis)

    def regress(self, w: Any) -> str:
        return _settings("regress", method=self.plan.config.studies[w.study].analysis)

    def provenance(self, w: Any) -> str:
        return _settings("provenance", config=self._effective([w.study]))

    def report(self, w: Any) -> str:
        config = self._effective(self.studies)
        return _settings("report", order=config.pop("run"), waiting=self.plan.waiting, **config)

    def _effective(self, studies: list[str]) -> dict[str, Any]:
        """The config of these studies alone, with every default filled in."""
        config = self.plan.config
        found = {name: config.studies[name].model_dump(mode="json") for name in studies}
        for name in found.keys() & self.trained:
            study = self.plan.households(name)
            for case, values in zip(study.cases, found[name]["cases"], strict=True):
                values["houses"] = study.houses_of(case)
                found[name]["thresholds_w"][case.appliance] = study.threshold_w(case.appliance)
        datasets = {
            s["dataset"]: config.datasets[s["dataset"]] for s in found.values() if "dataset" in s
        }
        return {"run": studies, "studies": found, "datasets": datasets}

    @staticmethod
    def _own_part(source: Source, house: str) -> dict[str, Any]:
        """Another house's channels, or the number of simulated houses, are nothing to this one."""
        mine = ("all", house_key(house))
        channels = {h: found for h, found in source.channels.items() if house_key(h) in mine}
        return {
            "channels": channels,
            "simulation": source.simulation.model_dump(exclude={"houses"}),
        }


def _settings(stage: str, modules: Iterable[str] = (), stamp: object = None, **values: Any) -> str:
    """`stamp` is whatever else must rerun the job when it changes."""
    code = code_hash(f"nilm_effects.studies.{stage}", *modules)
    values["rerun_on"] = [code, _digest(stamp)]
    return json.dumps(to_jsonable_python(values), sort_keys=True)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def _only(model: type[BaseModel], values: BaseModel) -> dict[str, Any]:
    return values.model_dump(include=set(model.model_fields))


def _stamp(files: list[Path]) -> list[tuple[int, int]]:
    """Unlike Snakemake's own test, this sees a file replaced by an older one."""
    return [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, files)]
