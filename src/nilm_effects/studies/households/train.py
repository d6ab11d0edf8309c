"""This stage runs some tasks of one model, and saves the trained models and their predictions."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from statistics import median

import numpy as np

from nilm_effects.config.datasets import Cleaning
from nilm_effects.config.households import Split, Training
from nilm_effects.config.plugins import Plugin
from nilm_effects.errors import UserError
from nilm_effects.files import Busy, atomic_write, link
from nilm_effects.models.saved import TrainingOrigin
from nilm_effects.models.training.recipes import Fit, training_for
from nilm_effects.names import counted, find_meter
from nilm_effects.preprocessing.metadata import PredictionMetadata, VariantMetadata
from nilm_effects.preprocessing.predictions import ALL_HOUSES, Predictions, name_predictions
from nilm_effects.preprocessing.rows import Rows
from nilm_effects.preprocessing.series import period_ns
from nilm_effects.preprocessing.split import LeftOut, NeverOn, TrainingData
from nilm_effects.studies.households.fitting import CachedModel, FitResult, HouseRows
from nilm_effects.studies.households.task_rows import RowReader
from nilm_effects.studies.households.tasks import Evaluation, SeriesKey, Task


def run(
    model: str,
    plugin: Plugin | None,
    tasks: list[Task],
    series: list[tuple[SeriesKey, Path]],
    thresholds_w: dict[str, float],
    plan: Split,
    training: Training,
    threads: int,
    store: Path,
    folder: Path,
) -> None:
    """Write the predictions into `folder`, and the models into its subfolder `models`."""
    reader, numbers, errors = RowReader(dict(series), plan, thresholds_w), count(), []
    with atomic_write(folder) as scratch:
        scratch.mkdir()
        queue = deque((task, name, False) for task in tasks for name in task.appliances)
        while queue:
            task, appliance, waits = queue.popleft()
            fit = Fit(model, task.seed, training_for(model, training), 0, plugin=plugin)
            fit = fit._replace(is_for_unseen_houses=plan.split == "unseen_house")
            runner = TaskRunner(task, appliance, fit, reader, store, threads, scratch, waits)
            try:
                for predictions in list(runner.run()):
                    predictions.write(scratch / f"{next(numbers)}.parquet")
            except Busy:  # another study's job is training this model, so the rest goes first
                queue.append((task, appliance, True))
            except UserError as error:  # the other tasks still go into the cache
                errors.append(error)
        if errors:
            raise errors[0]


@dataclass(frozen=True)
class TaskRunner:
    """Runs one task for one of its appliances."""

    task: Task
    appliance: str
    fit: Fit  # without its period and threshold, which depend on the training houses
    reader: RowReader
    store: Path
    threads: int
    folder: Path
    waits: bool

    def run(self) -> Iterator[Predictions]:
        """Yield the predictions for each test house, or the reason why it has none."""
        tests = {}
        for evaluation in self.task.evaluations:
            try:
                tests[evaluation] = self.reader.test_rows(evaluation, self.appliance)
            except LeftOut as reason:
                yield self._leave_out(evaluation, reason)
        if self.task.evaluations and not tests:
            return
        try:
            parts = self.reader.training_rows(self.task, self.appliance)
        except LeftOut as reason:
            for evaluation, (rows, labelled) in tests.items():
                # Leaving out the houses where few days teach nothing would flatter that level.
                if isinstance(reason, NeverOn) and self.task.training_days:
                    zeros = FitResult(np.zeros((len(rows.bins), 1), "float32"), {}, None)
                    yield self._collect(evaluation, rows, labelled, zeros, 0, 0)
                else:
                    yield self._leave_out(evaluation, reason)
            return

        model, column = self._prepare(parts)
        if not tests:
            self._export(model.train()[0], ALL_HOUSES)
            return
        houses = []
        for evaluation, (rows, labelled) in tests.items():
            if labelled and self.fit.network.takes_sequences:
                labelled = replace(labelled, appliance_w=labelled.appliance_w[:, None])
            name = evaluation.recording.series.house
            houses.append(HouseRows(name, rows, labelled, f"fine-tuned on house {name}"))
        constant_w = np.nanmedian(np.r_[parts.train.appliance_w, parts.validation.appliance_w])
        for evaluation, result in zip(tests, model.predict(houses), strict=True):
            if result.model and not evaluation.recording.variant.factor:
                self._export(result.model, evaluation.recording.series.house)
            yield self._collect(evaluation, *tests[evaluation], result, column, float(constant_w))

    def _prepare(self, parts: TrainingData) -> tuple[CachedModel, int]:
        """Return the model for these rows, and this appliance's column in its predictions."""
        used = {recording.series.house: recording for recording in self.task.training}
        houses = [self.reader.metadata(used[house]) for house in parts.houses]
        meter = find_meter(self.appliance, houses[0]["meters"]) or self.appliance
        fit, learnt = self.fit._replace(period_s=houses[0]["period_s"]), [meter]
        if fit.network.takes_sequences:
            learnt, parts = self.reader.learnt_together(self.task, meter, parts)
        else:
            thresholds_w = (self.reader.threshold_w(house, self.appliance) for house in houses)
            fit = fit._replace(threshold_w=median(thresholds_w))
        origin = TrainingOrigin(
            appliances=learnt,
            houses=parts.houses,
            period_s=fit.period_s,
            simulated=houses[0]["simulated"],
            cleaning=Cleaning(**houses[0]["cleaning"]),
        )
        label = self._label(origin)
        model = CachedModel(fit, parts, origin, self.store, self.threads, label, self.waits)
        return model, learnt.index(meter)

    def _label(self, origin: TrainingOrigin) -> str:
        houses, variant = origin.houses, self.task.training[0].variant
        words = [
            counted(len(houses), "house") if houses[1:] else f"house {houses[0]}",
            f"{', '.join(origin.appliances)} at {origin.period_s:g} s",
            f"{self.fit.model} seed {self.fit.seed}" if self.fit.seed else self.fit.model,
            f"{variant.factor} {variant.level_text}".strip(),
        ]
        label = ", ".join(filter(None, words))
        return f"{label} (simulated)" if origin.simulated else label

    def _export(self, model: Path, house: str) -> None:
        stem = name_predictions(house, self.appliance, self.task.period_s)
        link(model, self.folder / "models" / f"{stem}_{self.fit.model}_{self.fit.seed}.npz")

    def _collect(
        self,
        evaluation: Evaluation,
        rows: Rows,
        labelled: Rows | None,
        result: FitResult,
        column: int,
        constant_w: float,
    ) -> Predictions:
        """Return the rows that are scored: those that are known, and were not fine-tuned on."""
        metadata, is_scored = self._describe(evaluation), rows.known
        is_scored[: len(labelled.bins) if labelled else 0] = False
        name = f"{self.fit.model}.{self.fit.seed}"
        which = {"model": self.fit.model, "seed": self.fit.seed, "column": name}
        metadata["fits"], metadata["constant_w"] = [which | result.record], constant_w
        power_w = {
            "aggregate": rows.aggregate_w[is_scored],
            "truth": rows.appliance_w[is_scored],
            name: result.predicted_w[is_scored, column],
        }
        time_ns = rows.bins[is_scored] * period_ns(metadata["period_s"])
        return Predictions(time_ns, power_w, metadata)

    def _leave_out(self, evaluation: Evaluation, reason: LeftOut) -> Predictions:
        metadata = self._describe(evaluation)
        metadata["left_out"] = str(reason)
        return Predictions(np.empty(0, "int64"), {}, metadata)

    def _describe(self, evaluation: Evaluation) -> PredictionMetadata:
        recording = evaluation.recording
        house, variant = self.reader.metadata(recording), recording.variant
        metadata = PredictionMetadata(
            **house,  # type: ignore[typeddict-item]
            appliance=self.appliance,
            threshold_w=self.reader.threshold_w(house, self.appliance),
            coverage=self.reader.coverage(recording),
            split=self.reader.plan.split,
            left_out=None,
            fits=[],
            constant_w=0,
            place=0,
        )
        if self.task.fold:
            metadata["fold"] = self.task.fold
        if variant.factor:
            metadata["variant"] = VariantMetadata(
                factor=variant.factor,
                level=variant.level_text,
                partner=variant.partner,
                donor=recording.donor.house if recording.donor else None,
                period_s=self.task.period_s,
            )
        return metadata
