"""What the rules ask of a plan: each job's wildcards, and the settings that decide its result.

Settings are sorted JSON, the one kind of param that Snakemake reruns for exactly when a value
changes. They hold the job's own slice of the config and a hash of its code.
"""

import hashlib
import json
import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from nilm_effects.config import Cutting, Households, Requirements, Source, Split
from nilm_effects.datasets import characteristics, is_simulated, module_of
from nilm_effects.files import PUBLISHED
from nilm_effects.models import BLOCK_MODELS, NETWORKS
from nilm_effects.names import house_key, natural
from nilm_effects.studies.code import code_hash
from nilm_effects.studies.plan import Job, Plan
from nilm_effects.studies.trials import rates_of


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
        self.studies = [study for study in plan.config.run if study not in plan.waiting]
        self.regressed, self.swept = list(plan.jobs), list(plan.sweeps)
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
        found = (self.path(pattern, study, job) for job in self.plan.jobs.get(study, ()))
        return list(dict.fromkeys(found))

    def path(self, pattern: str, study: str, job: Job) -> str:
        return str(pattern).format(**vars(self._wildcards[study, job]))

    def job(self, w: Any) -> Job:
        return self._jobs[w.study, w.house, w.appliance, w.period]

    def of_house(self, pattern: str, study: str, house: str) -> str:
        """`pattern` for a requirements study's house, which is given as its wildcard."""
        dataset = self.plan.requirements(study).dataset
        return str(pattern).format(study=study, dataset=dataset, house=house)

    def of_houses(self, pattern: str, study: str) -> list[str]:
        by_appliance = self.plan.sweeps[study].houses.values() if study in self.swept else ()
        houses = sorted(set(chain(*by_appliance)), key=natural)
        return [self.of_house(pattern, study, slug(house)) for house in houses]

    def of_sweeps(self, pattern: str, study: str) -> list[str]:
        parts = self.plan.sweeps[study].parts if study in self.swept else {}
        return [
            str(pattern).format(study=study, appliance=slug(appliance), model=model, part=part + 1)
            for (appliance, model), count in parts.items()
            for part in range(count)
        ]

    def load(self, w: Any) -> str:
        source = self.plan.config.datasets[w.dataset]
        house = self._houses[w.dataset, w.house]
        return _settings(
            "load",
            [module_of(source)],
            stamp=[_stamp(house.contents()), is_simulated(source)],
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
        assert not isinstance(study, Requirements)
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

    def blocks(self, w: Any) -> str:
        study, sweeps = self.plan.requirements(w.study), self.plan.sweeps[w.study]
        return _settings(
            "blocks",
            cutting=_only(Cutting, study),
            cleaning=self.plan.config.datasets[study.dataset].cleaning,
            thresholds_w={appliance: study.threshold_w(appliance) for appliance in sweeps.houses},
            rates=rates_of(study),
            drawn=study.drawn,
        )

    def gather(self, w: Any) -> str:
        houses = list(self.plan.sweeps[w.study].houses.items())
        energy = any(
            BLOCK_MODELS[m].metric == "mae_wh" for m in self.plan.requirements(w.study).models
        )
        return _settings("gather", study=w.study, houses=houses, scores_energy=energy)

    def sweep(self, w: Any) -> str:
        study, sweeps = self.plan.requirements(w.study), self.plan.sweeps[w.study]
        (appliance,) = (name for name in sweeps.houses if slug(name) == w.appliance)
        own = {"models": [w.model], "sweep_models": [w.model] * study.sweeps(w.model)}
        return _settings(
            "sweep",
            [f"nilm_effects.models.{module}" for module in BLOCK_MODELS[w.model].modules],
            stamp=BLOCK_MODELS[w.model],
            study=study.model_dump(exclude={"analysis"}) | own,
            appliance=appliance,
            model=w.model,
            part=int(w.part) - 1,
            parts=sweeps.parts[appliance, w.model],
        )

    def answer(self, w: Any) -> str:
        rules, order = self.plan.requirements(w.study).analysis, self.plan.sweeps[w.study].parts
        return _settings("answer", stamp=list(order), rules=rules)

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
