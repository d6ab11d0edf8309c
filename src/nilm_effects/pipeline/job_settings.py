"""Gives the rules each job's wildcards, and the settings that decide its result.

Settings are sorted JSON, because Snakemake reruns a job exactly when such a parameter changes. They
hold the job's own part of the config and a hash of its code.
"""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from nilm_effects.activations import settings_for
from nilm_effects.config.datasets import Source
from nilm_effects.config.households import Households, Split
from nilm_effects.config.requirements import BlockConfig
from nilm_effects.config.studies import TrainedStudy
from nilm_effects.datasets import characteristics, is_simulated, module_of
from nilm_effects.files import PUBLISHED
from nilm_effects.models.plugins import external
from nilm_effects.models.training.recipes import Fit, training_for
from nilm_effects.names import house_key, natural, slug
from nilm_effects.pipeline.stages import STAGES
from nilm_effects.registry.models import LEARNT_TOGETHER, block_model_of, without_profile
from nilm_effects.studies.code_hashes import hash_stage
from nilm_effects.studies.experiment.variants import describe_factors
from nilm_effects.studies.households.fitting import ADAPTATION
from nilm_effects.studies.households.tasks import SeriesKey, list_recordings, list_series
from nilm_effects.studies.jobs import Job, Plan
from nilm_effects.studies.requirements.sweep import describe_code
from nilm_effects.studies.requirements.training_runs import rates_of

SERIES = "results/_cache/data/{dataset}/{house}/{period}/series.parquet"
INSPECTION = "results/_cache/data/{dataset}/{house}/inspection.json"


class TrainingJob(NamedTuple):
    job: Job
    wildcards: SimpleNamespace
    settings: str
    series: list[str]  # that it reads


class JobSettings:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.studies = [study for study in plan.config.run if study not in plan.waiting]
        self.trained, self.swept = list(plan.jobs), list(plan.sweeps)
        kinds = {study: plan.config.studies[study].kind for study in plan.targets}
        self.households = [study for study, kind in kinds.items() if kind == "households"]
        self.experiments = [study for study, kind in kinds.items() if kind == "experiment"]
        self.regressed = [study for study in kinds if study not in self.experiments]
        self._houses = {
            (dataset, slug(name)): house
            for dataset, houses in plan.houses.items()
            for name, house in houses.items()
        }
        # A house can have thousands of files, and a series many jobs.
        self._stamps, self._series_key = cache(self._stamps_of), cache(self._key_of_series)
        self._jobs: dict[str, dict[str, TrainingJob]] = {study: {} for study in self.studies}
        for study in self.trained:
            for job in plan.jobs[study]:
                training = self._training(study, job)
                self._jobs[study][training.wildcards.key] = training

    def _training(self, name: str, job: Job) -> TrainingJob:
        """Describe a training job. Its `key` is a hash of its settings and of its data's."""
        study, plugin = (
            self.plan.config.disaggregation(name),
            self.plan.config.models.get(job.model),
        )
        fit, keys = Fit(job.model, 0, study.training, 1, plugin=plugin), list_series(job.tasks)
        own_factors = {found.function for found in list_recordings(job.tasks) if found.function}
        appliances = sorted({appliance for task in job.tasks for appliance in task.appliances})
        settings = _settings(
            "train",
            [*fit.modules, ADAPTATION] if study.adapts else fit.modules,
            stamp=[
                without_profile(fit.network),
                plugin and external.source_hash(plugin),
                list(map(self._series_key, keys)),
                list(map(external.hash_package_of, sorted(own_factors))),
                LEARNT_TOGETHER,
            ],
            model=job.model,
            plugin=plugin,
            tasks=job.tasks,
            series=[(key, _fill(SERIES, key)) for key in keys],
            thresholds_w=settings_for(appliances, study.thresholds_w),
            plan=_only(Split, study),
            training=training_for(job.model, study.training),
        )
        w = SimpleNamespace(study=name, model=job.model, key=_digest(settings))
        return TrainingJob(job, w, settings, [_fill(SERIES, key) for key in keys])

    def _key_of_series(self, key: SeriesKey) -> str:
        w = _as_wildcards(key)
        return _digest([self.load(w), self.resample(w)])

    def paths(self, pattern: str, study: str) -> list[str]:
        """Return `pattern` filled in for each of a study's training jobs."""
        return [str(pattern).format(**vars(t.wildcards)) for t in self._jobs[study].values()]

    def of_series(self, pattern: str, study: str) -> list[str]:
        """Return `pattern` filled in for each series that a study's training jobs read."""
        return list(dict.fromkeys(_fill(pattern, key) for key in self.plan.series(study)))

    def scored_series(self, study: str) -> list[str]:
        """Return a study's series that are of the data set whose houses are scored."""
        dataset = self.plan.config.disaggregation(study).scored_dataset
        return [_fill(SERIES, key) for key in self.plan.series(study) if key.dataset == dataset]

    def training(self, w: Any) -> TrainingJob:
        return self._jobs[w.study][w.key]

    def appliance(self, w: Any) -> str:
        """Return the appliance that a sweep's wildcard stands for."""
        (found,) = (name for name in self.plan.sweeps[w.study].houses if slug(name) == w.appliance)
        return found

    def bytes_of(self, dataset: str, house: str) -> int:
        return sum(size for size, _ in self._stamps(dataset, house))

    def _stamps_of(self, dataset: str, house: str) -> list[tuple[int, int]]:
        return _stamp(self._houses[dataset, house].contents())

    def of_dataset(self, pattern: str, study: str) -> list[str]:
        """Return `pattern` filled in for each house that a study reads."""
        return self.of_houses(pattern, study) + self.of_series(pattern, study)

    def of_house(self, pattern: str, study: str, house: str) -> str:
        """Return `pattern` filled in for one house of a requirements study."""
        dataset = self.plan.config.requirements(study).dataset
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
        source, house = self.plan.config.datasets[w.dataset], self._houses[w.dataset, w.house]
        return _settings(
            "load",
            [module_of(source)],
            stamp=[self._stamps(w.dataset, w.house), is_simulated(source)],
            source=_only(Source, source) | self._own_part(source, house.name),
            house=house,
            # These two decide which of the rows that share a stamp are averaged.
            cleaning=source.cleaning.model_dump(
                include={"max_power_w", "zero_aggregate_is_unknown"}
            ),
        )

    def resample(self, w: Any) -> str:
        cleaning = self.plan.config.datasets[w.dataset].cleaning
        return _settings("resample", period_s=float(w.period), cleaning=cleaning)

    def inspect(self, w: Any) -> str:
        return _settings("inspect", cleaning=self.plan.config.datasets[w.dataset].cleaning)

    def check(self, w: Any) -> str:
        study, jobs = self.plan.config.disaggregation(w.study), self.plan.jobs[w.study]
        tasks = [task for job in jobs if job.model == jobs[0].model for task in job.tasks]
        return _settings(
            "check",
            study=w.study,
            tasks=[task for task in tasks if task.seed == min(study.seeds)],
            series=[(key, _fill(SERIES, key)) for key in self.plan.series(w.study)],
            thresholds_w=study.thresholds_w,
            plan=_only(Split, study),
        )

    def train(self, w: Any) -> str:
        return self.training(w).settings

    def collect_predictions(self, w: Any) -> str:
        order = self.plan.config.disaggregation(w.study).models
        return _settings("collect_predictions", targets=self.plan.targets[w.study], order=order)

    def score(self, w: Any) -> str:
        study = self.plan.config.households(w.study)
        return _settings("score", durations_s=study.model_dump(include={"min_on_s", "min_off_s"}))

    def explain_errors(self, w: Any) -> str:
        durations_s = json.loads(self.score(w))["durations_s"]
        return _settings("explain_errors", durations_s=durations_s)

    def score_levels(self, w: Any) -> str:
        return _settings("score_levels", **self._of_levels(w.study))

    def contrast(self, w: Any) -> str:
        study = self.plan.config.experiment(w.study)
        vary = list(study.vary.items())
        return _settings("contrast", method=study.analysis, vary=vary, **self._of_levels(w.study))

    def _of_levels(self, name: str) -> dict[str, Any]:
        study = self.plan.config.experiment(name)
        return {
            "factors": describe_factors(self.plan.config, name),
            "thresholds_w": study.thresholds_w,
            "durations_s": study.model_dump(include={"min_on_s", "min_off_s"}),
        }

    def published(self, w: Any) -> str:
        return _settings("published", stamp=_stamp([PUBLISHED / "mae.csv"]))

    def load_characteristics(self, w: Any) -> str:
        study = self.plan.config.regressed(w.study)
        if not isinstance(study, Households):
            path = PUBLISHED / "houses.csv"
            return _settings(
                "load_characteristics", stamp=_stamp([path]), dataset=None, terms=study.terms
            )
        dataset = self.plan.config.datasets[study.scored_dataset]
        stamp = _stamp(characteristics.files_of(dataset))
        code = [f"{module_of(dataset)}.read_characteristics"]
        return _settings(
            "load_characteristics", code, stamp=stamp, dataset=dataset, terms=study.terms
        )

    def select(self, w: Any) -> str:
        return _settings("select", method=self.plan.config.studies[w.study].analysis)

    def regress(self, w: Any) -> str:
        return _settings("regress", method=self.plan.config.studies[w.study].analysis)

    def blocks(self, w: Any) -> str:
        study, sweeps = self.plan.config.requirements(w.study), self.plan.sweeps[w.study]
        return _settings(
            "blocks",
            config=_only(BlockConfig, study),
            cleaning=self.plan.config.datasets[study.dataset].cleaning,
            appliances=list(sweeps.houses),
            thresholds_w=study.thresholds_w,
            rates=rates_of(study),
            drawn=study.drawn,
            with_sections=bool(study.disaggregators),
        )

    def check_blocks(self, w: Any) -> str:
        houses = list(self.plan.sweeps[w.study].houses.items())
        energy = any(
            "mae_wh" in block_model_of(m).metrics
            for m in self.plan.config.requirements(w.study).models
        )
        return _settings("check_blocks", study=w.study, houses=houses, scores_energy=energy)

    def sweep(self, w: Any) -> str:
        study, sweeps = self.plan.config.requirements(w.study), self.plan.sweeps[w.study]
        appliance = self.appliance(w)
        own = {"models": [w.model], "sweep_models": [w.model] if study.sweeps(w.model) else []}
        plugin = self.plan.config.models.get(w.model)
        modules, identity = describe_code(w.model, plugin)
        return _settings(
            "sweep",
            modules,
            stamp=identity,
            plugin=plugin,
            study=study.model_dump(exclude={"analysis"}) | own,
            appliance=appliance,
            model=w.model,
            part=int(w.part) - 1,
            parts=sweeps.parts[appliance, w.model],
        )

    def summarise(self, w: Any) -> str:
        rules, order = (
            self.plan.config.requirements(w.study).analysis,
            self.plan.sweeps[w.study].parts,
        )
        return _settings("summarise", stamp=list(order), rules=rules)

    def provenance(self, w: Any) -> str:
        return _settings("provenance", config=self._effective([w.study]))

    def report(self, w: Any) -> str:
        config = self._effective(self.studies)
        inspections = {study: list_inspections(self.plan, study) for study in self.studies}
        return _settings(
            "report",
            config=config,
            waiting=self.plan.waiting,
            not_read=list(chain(*self.plan.not_read.values())),
            inspections=inspections,
        )

    def _effective(self, studies: list[str]) -> dict[str, Any]:
        """Return the config of these studies alone, with every default filled in."""
        config = self.plan.config
        found = {name: config.studies[name].model_dump(mode="json") for name in studies}
        for name in found.keys() & self.trained:
            study = self.plan.config.disaggregation(name)
            for case, values in zip(study.cases, found[name]["cases"], strict=True):
                values["houses"] = study.houses_of(case)
        datasets = {
            dataset: config.datasets[dataset]
            for study in map(config.studies.get, studies)
            if isinstance(study, TrainedStudy)
            for dataset in study.datasets.values()
        }
        used = {model for study in found.values() for model in study.get("models", ())}
        models = {name: config.models[name] for name in used & config.models.keys()}
        varied = {factor for study in found.values() for factor in study.get("vary", ())}
        factors = {name: config.factors[name] for name in varied & config.factors.keys()}
        sections = {"studies": found, "datasets": datasets, "models": models, "factors": factors}
        return {"run": studies} | sections

    @staticmethod
    def _own_part(source: Source, house: str) -> dict[str, Any]:
        """Return only the settings that affect this house, so that another's cannot reload it."""
        mine = ("all", house_key(house))
        channels = {h: found for h, found in source.channels.items() if house_key(h) in mine}
        return {
            "channels": channels,
            "simulation": source.simulation.model_dump(exclude={"houses"}),
        }


def list_inspections(plan: Plan, study: str) -> list[str]:
    """Return the files that describe the data quality of a study's houses."""
    houses = plan.inspected(study)
    return [INSPECTION.format(dataset=dataset, house=slug(house)) for dataset, house in houses]


def _as_wildcards(key: SeriesKey) -> SimpleNamespace:
    return SimpleNamespace(dataset=key.dataset, house=slug(key.house), period=slug(key.period_s))


def _fill(pattern: str, key: SeriesKey) -> str:
    return str(pattern).format(**vars(_as_wildcards(key)))


def _settings(stage: str, modules: Iterable[str] = (), stamp: object = None, **values: Any) -> str:
    """Return a job's settings as JSON. A change in `stamp` also reruns the job."""
    code = hash_stage(STAGES[stage], *modules)
    values["rerun_on"] = [code, _digest(stamp)]
    return json.dumps(to_jsonable_python(values), sort_keys=True)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def _only(model: type[BaseModel], values: BaseModel) -> dict[str, Any]:
    return values.model_dump(include=set(model.model_fields))


def _stamp(files: list[Path]) -> list[tuple[int, int]]:
    """Return the size and time of each file, which also show if an older file replaces it."""
    return [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, files)]
