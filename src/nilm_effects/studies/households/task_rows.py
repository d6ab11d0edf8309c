"""Reads the rows that a task trains and tests on, with any change that an experiment makes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from nilm_effects.config.households import Split
from nilm_effects.models.training.recipes import is_learnt_together
from nilm_effects.names import AGGREGATE
from nilm_effects.preprocessing import split
from nilm_effects.preprocessing.metadata import SeriesMetadata
from nilm_effects.preprocessing.rows import Rows
from nilm_effects.preprocessing.series import Series, read_metadata, read_series
from nilm_effects.preprocessing.split import LeftOut, TrainingData
from nilm_effects.preprocessing.usable import find_house_rule
from nilm_effects.studies.experiment.changes import changes_readings, read_changed
from nilm_effects.studies.households.tasks import Evaluation, Recording, SeriesKey, Task


@dataclass(frozen=True)
class RowReader:
    """Each method that returns rows raises LeftOut if they cannot be used.

    Of an unchanged house, only the plugs that are needed are read.
    """

    paths: dict[SeriesKey, Path]
    plan: Split
    thresholds_w: dict[str, float]

    def metadata(self, recording: Recording) -> SeriesMetadata:
        return read_metadata(self.paths[recording.series])

    def threshold_w(self, house: SeriesMetadata, appliance: str) -> float:
        rule = find_house_rule(house, appliance, house["period_s"], thresholds_w=self.thresholds_w)
        return rule.threshold_w

    def coverage(self, recording: Recording) -> float:
        return split.coverage(read_series(self.paths[recording.series], []), self.plan)

    def test_rows(self, evaluation: Evaluation, appliance: str) -> tuple[Rows, Rows | None]:
        """Return a house's test rows, and those at their start that a model is fine-tuned on."""
        recording, days = evaluation
        original = Recording(recording.series) if days else recording
        series, meter, threshold_w = self._read_appliance(original, appliance, is_tested=True)
        test = split.take_test_rows(series, meter, self.plan, threshold_w)
        if not days:
            return test, None
        labelled = split.take_first_days(test, days, series.metadata["period_s"], self.plan)
        if not changes_readings(recording):
            return test, labelled
        changed = partial(
            read_changed, recording, self.paths, self.plan, labelled_rows=len(labelled.bins)
        )
        return (
            replace(test, aggregate_w=changed(is_tested=True).power_w[AGGREGATE]),
            replace(labelled, aggregate_w=changed(is_tested=False).power_w[AGGREGATE]),
        )

    def training_rows(self, task: Task, appliance: str) -> TrainingData:
        if self.plan.split == "unseen_house":
            houses = self._read_training_houses(task, appliance)
            return split.pool_houses(houses, self.plan, task.training_days, task.training_houses)
        series, meter, threshold_w = self._read_appliance(task.training[0], appliance, False)
        return split.take_training_rows(series, meter, self.plan, threshold_w, task.training_days)

    def learnt_together(
        self, task: Task, meter: str, own: TrainingData
    ) -> tuple[list[str], TrainingData]:
        """Return the appliances that a sequence model learns with this one, and their rows."""
        if is_learnt_together(meter, self.plan):
            meters = sorted(self.metadata(task.training[0])["meters"])
            meters = [other for other in meters if is_learnt_together(other, self.plan)]
            series = self._read(task.training[0], meters, is_tested=False)
            learnt, parts = split.take_together(series, meters, self.plan, task.training_days)
            if meter in learnt:
                return learnt, parts
        return [meter], own.with_columns(None)

    def _read_training_houses(
        self, task: Task, appliance: str
    ) -> Iterator[tuple[Series, str, float]]:
        """Yield each usable house. One that cannot be changed is taken as it was recorded."""
        for recording in task.training:
            for version in dict.fromkeys([recording, Recording(recording.series)]):
                with suppress(LeftOut):
                    yield self._read_appliance(version, appliance, is_tested=False)
                    break

    def _read_appliance(
        self, recording: Recording, appliance: str, is_tested: bool
    ) -> tuple[Series, str, float]:
        house = self.metadata(recording)
        meter = split.find_usable_meter(house, appliance)
        return self._read(recording, [meter], is_tested), meter, self.threshold_w(house, appliance)

    def _read(self, recording: Recording, meters: list[str], is_tested: bool) -> Series:
        if changes_readings(recording):
            return read_changed(recording, self.paths, self.plan, is_tested)
        return read_series(self.paths[recording.series], [AGGREGATE, *meters])
