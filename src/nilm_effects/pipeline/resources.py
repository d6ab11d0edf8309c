"""The memory and time that each job requests: about twice its measured need, more on a retry."""

from collections.abc import Callable
from math import ceil
from typing import Any, NamedTuple

from nilm_effects.pipeline.job_settings import JobSettings
from nilm_effects.preprocessing.blocks.sections import TRAINING_ROWS
from nilm_effects.registry.models import block_model_of, network_of
from nilm_effects.studies import cost
from nilm_effects.studies.households.planning import is_nilmtk
from nilm_effects.studies.households.tasks import list_recordings


class Request(NamedTuple):
    memory_mb: float
    seconds: float
    is_network: bool = False


class JobResources:
    """Estimates what a job needs from its wildcards."""

    def __init__(self, job_settings: JobSettings) -> None:
        self.job_settings, self.plan = job_settings, job_settings.plan

    def of(self, need: Callable[[Any], Request]) -> dict[str, Any]:
        """Return a rule's resources as functions. Snakemake passes their arguments by name."""

        def mem_mb(wildcards: Any, attempt: int) -> int:
            return int(100 * ceil(need(wildcards).memory_mb / 100) * 2 ** (attempt - 1))

        def runtime(wildcards: Any, attempt: int) -> int:
            return (5 + ceil(3 * need(wildcards).seconds / 60)) * attempt

        def gpu(wildcards: Any) -> int:
            # Even a short job asks for one, or a fit's result would depend on the size of its job.
            return int(need(wildcards).is_network)

        return {"mem_mb": mem_mb, "runtime": runtime} | (
            {"gpu": gpu} if self.plan.config.gpus else {}
        )

    def reading(self, w: Any) -> Request:
        """Estimate a job that streams a house's files, so that only its time grows with them."""
        dataset = getattr(w, "dataset", None) or self.plan.config.requirements(w.study).dataset
        return Request(2000, self.job_settings.bytes_of(dataset, w.house) / 2e6)

    def train(self, w: Any) -> Request:
        study, job = self.plan.config.disaggregation(w.study), self.job_settings.training(w).job
        datasets, network = self.plan.config.datasets, network_of(job.model)
        rows = max(
            sum(
                cost.rows_of(study, found.series.period_s, datasets[found.series.dataset])
                for found in set(list_recordings([task]))
            )
            for task in job.tasks
        )
        memory_mb, seconds = 3000 + network.profile.extra_mb + rows * 400 / 1e6, job.seconds
        if is_nilmtk(self.plan, job.model):  # of unknown cost
            memory_mb, seconds = memory_mb + 4000, seconds + 3600
        return Request(memory_mb, seconds, is_network=not network.is_baseline)

    def sweep(self, w: Any) -> Request:
        study, sweeps = self.plan.config.requirements(w.study), self.plan.sweeps[w.study]
        appliance = self.job_settings.appliance(w)
        samples = max(study.block_s / study.periods_s[0], study.context_samples)
        kind, house_mb = block_model_of(w.model), 64e-6 * study.training.blocks_per_state * samples
        if kind.sees == "series":
            house_mb = TRAINING_ROWS * 400 / 1e6
        memory_mb = 2500 + kind.profile.extra_mb + house_mb * len(sweeps.houses[appliance])
        return Request(memory_mb, sweeps.part_s[appliance, w.model], kind.sees != "features")

    def summary(self, w: Any) -> Request:
        """Estimate a job that goes through the houses of the studies one at a time."""
        targets = sum(map(len, self.plan.targets.values()))
        return Request(3000 + 2 * targets, 120 + targets)
