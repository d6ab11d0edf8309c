"""Estimates how long a run will take here, and learns this machine's speed from each run.

Only the printed times depend on the machine. The plan and its jobs never do.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from nilm_effects.names import counted
from nilm_effects.pipeline.job_settings import JobSettings
from nilm_effects.pipeline.speeds import Speeds, Work
from nilm_effects.pipeline.stages import TRAINING_STAGES
from nilm_effects.pipeline.time_left import TimedJob, estimate_time_left
from nilm_effects.progress import duration
from nilm_effects.registry.models import network_of
from nilm_effects.report.formatting import joined
from nilm_effects.studies import cost

CPU, GPU = "cpu", "gpu"  # the kinds of all jobs on each device
JOB_S = 0.2  # to start and end any job
BASELINE_FRACTION = 0.12  # of the time that the plan allows for a network's rows and predictions
THREAD_GAIN = 0.5  # until it is timed, four threads are taken to halve the time
BYTES_PER_S = {"load": 40e6, "inspect": 150e6, "resample": 150e6, "blocks": 50e6}
SIMULATED_ROW_BYTES = 30
# For a job that covers whole studies: its fixed seconds, and those for each house and case.
SUMMARY_S = {"select": (1.2, 0.005), "regress": (1.5, 0.02), "report": (5, 0.1)}
OTHER_SUMMARY_S = 0.3, 0.02


class Estimator:
    """Its methods take Snakemake's jobs."""

    def __init__(self, workflow: Any, job_settings: JobSettings) -> None:
        self.workflow, self.job_settings, self.plan = workflow, job_settings, job_settings.plan
        self.speeds = Speeds()

    def expect(self, job: Any) -> TimedJob:
        """Return a job's expected seconds, and how many such jobs can run at once."""
        limits = self.workflow.resource_settings
        at_once = (limits.nodes or 1) if self._is_cluster else (limits.cores or 1) // job.threads
        if self._device(job) == GPU and "gpu" in self.workflow.global_resources:
            at_once = min(at_once, self.workflow.global_resources["gpu"].value)
        return TimedJob(job.rule.name, self.speeds.expected_s(self._work(job)), max(at_once, 1))

    def describe(self) -> list[str]:
        """Return a sentence on each study that has something to train, and on the whole run."""
        jobs = list(self.workflow.dag.needrun_jobs())
        training = [job for job in jobs if job.rule.name in TRAINING_STAGES]
        studies = [s for s in self.plan.costs if any(j.wildcards.study == s for j in training)]
        lines = []
        for study in studies:
            own = [j for j in jobs if len(studies) == 1 or j.wildcards.get("study") == study]
            lines.append(
                f"The study '{study}' has up to {counted(self.plan.costs[study].fits, 'fit')}: "
                f"{self._describe_time(own)}, less any that are trained already."
            )
        if len(studies) > 1:
            lines.append(f"The whole run takes {self._describe_time(jobs)}.")
        untimed = [job for job in training if not self.speeds.is_timed(self._work(job))]
        if any(map(self._guessed_dataset, untimed)):
            lines.append(
                "Without `start` and `end`, this assumes a year of readings in each house."
            )
        if plugins := sorted(set(map(self._model, untimed)) & self.plan.config.models.keys()):
            lines.append(
                f"Until it is timed, the model {joined(plugins, 'or')} counts as a small network."
            )
        elif not all(self._device(job) in self.speeds.totals for job in training):
            lines.append(
                "This hardware has not been timed yet, so the time is that of a typical CPU."
            )
        return lines

    def learn(self, finished: Iterable[tuple[Any, float]]) -> None:
        """Remember how long these jobs took, except those that took a fit from the cache."""
        if not self._is_cluster:  # a cluster's times include its queue
            timed = [(job, seconds) for job, seconds in finished if not _reused_a_fit(job)]
            self.speeds.record((self._work(job), seconds) for job, seconds in timed)

    @property
    def _is_cluster(self) -> bool:
        limits = self.workflow.resource_settings
        if self.workflow.output_settings.dryrun:  # which does not know its executor
            return bool((limits.nodes or 0) > (limits.cores or 1))
        return not self.workflow.local_exec

    def _describe_time(self, jobs: list[Any]) -> str:
        seconds = estimate_time_left(list(map(self.expect, jobs)), now=0)
        cores = self.workflow.resource_settings.cores or 1
        if self._is_cluster:
            return f"roughly {duration(seconds)} on the cluster, plus the time in its queue"
        gpu = " and a GPU" if GPU in map(self._device, jobs) else ""
        return f"roughly {duration(seconds)} on {counted(cores, 'core')}{gpu}"

    def _work(self, job: Any) -> Work:
        rule, w = job.rule.name, job.wildcards
        if rule in TRAINING_STAGES:
            return self._training_work(job)
        if rule in BYTES_PER_S:
            return Work(JOB_S + self._bytes(w) / BYTES_PER_S[rule], (rule, CPU))
        studies = [w.study] if w.get("study") else self.plan.targets
        targets = sum(len(self.plan.targets.get(study, ())) for study in studies)
        fixed_s, target_s = SUMMARY_S.get(rule, OTHER_SUMMARY_S)
        return Work(fixed_s + target_s * targets, (rule, CPU))

    def _training_work(self, job: Any) -> Work:
        w, model = job.wildcards, self._model(job)
        if job.rule.name == "sweep":
            seconds = self.plan.sweeps[w.study].part_s[self.job_settings.appliance(w), model]
        else:
            seconds = self.job_settings.training(w).job.seconds
            seconds *= BASELINE_FRACTION if network_of(model).is_baseline else 1
        seconds, device = seconds / job.threads**THREAD_GAIN, self._device(job)
        kind = f"{job.rule.name} {model} {device}"
        # A reference figure that is a guess says nothing about the speed of other jobs.
        guesses = [self.plan.config.models.get(model), self._guessed_dataset(job)]
        if is_guess := any(guesses):
            kind += f" {hashlib.sha256(to_json(guesses)).hexdigest()[:12]}"
        kinds = f"{kind} {job.threads}", kind
        return Work(JOB_S + seconds, kinds if is_guess else (*kinds, device), (device, CPU))

    def _guessed_dataset(self, job: Any) -> Path | None:
        """Return the path of a job's data set, if its cost rests on a guess of its length."""
        if job.rule.name == "sweep":
            return None
        study = self.plan.config.disaggregation(job.wildcards.study)
        dataset = self.plan.config.datasets[study.dataset]
        is_guess = cost.guesses_length(study, self._model(job), dataset)
        return dataset.path.absolute() if dataset.path and is_guess else None

    @staticmethod
    def _device(job: Any) -> str:
        return GPU if job.resources.get("gpu") else CPU

    def _model(self, job: Any) -> str:
        w = job.wildcards
        return str(w.model if job.rule.name == "sweep" else self.job_settings.training(w).job.model)

    def _bytes(self, w: Any) -> float:
        """Return the size of a house's files, or of the readings that the simulator makes."""
        name = w.get("dataset") or self.plan.config.requirements(w.study).dataset
        if (dataset := self.plan.config.datasets[name]).path:
            return self.job_settings.bytes_of(name, w.house)
        simulation = dataset.simulation
        rate_hz = simulation.rate_hz or 1 / simulation.period_s
        return SIMULATED_ROW_BYTES * 86_400 * simulation.days * rate_hz


def _reused_a_fit(job: Any) -> bool:
    if job.rule.name not in TRAINING_STAGES:
        return False
    return bool(json.loads(Path(job.output.timing).read_bytes()).get("reused_fits"))
