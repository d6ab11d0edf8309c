"""What each kind of study provides to the planner, to the provenance record and to the report."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from nilm_effects.config import Config
from nilm_effects.datasets.metadata import SourceMetadata
from nilm_effects.io.frames import read_csv
from nilm_effects.report.results import StudyResults
from nilm_effects.studies.jobs import Plan


@dataclass(frozen=True)
class FinishedStudy:
    """A study whose tables have been written to `folder`."""

    name: str
    config: Config
    folder: Path

    def read_tables(self, names: Iterable[str]) -> dict[str, pd.DataFrame]:
        return {name: read_csv(self.folder / f"{name}.csv") for name in names}


class Sources(NamedTuple):
    """What a study's results were made from."""

    tables: list[Path]  # of house characteristics or of published scores
    houses: Sequence[SourceMetadata] = ()
    fits: Sequence[dict[str, Any]] = ()


class StudyKind(NamedTuple):
    # Adds the named study's work to the plan, or raises a UserError for a bad config.
    add_to_plan: Callable[[Plan, str], None]
    read_sources: Callable[[FinishedStudy], Sources]
    # It also receives the inspection of each house, and the study's provenance record.
    read_results: Callable[[FinishedStudy, list[Any], Any], StudyResults]
