"""This stage writes `report.html` and `answers.txt` from the results of every study."""

import json
from pathlib import Path

from nilm_effects.config import Config
from nilm_effects.files import write_text
from nilm_effects.report.page import as_text, write_page
from nilm_effects.report.results import StudyResults
from nilm_effects.studies.interface import FinishedStudy
from nilm_effects.studies.plan import KINDS


def run(
    config: Config,
    waiting: dict[str, str],
    not_read: list[str],
    inspections: dict[str, list[Path]],
    page: Path,
    answers: Path,
) -> None:
    """Write the report from each study's folder, which is beside `page`."""
    studies = [FinishedStudy(name, config, page.parent / name) for name in config.run]
    found = [(read_results(study, inspections[study.name]), study.folder) for study in studies]
    notices = [
        f"The study “{name}” is waiting for its data. {step}" for name, step in waiting.items()
    ]
    views = write_page(found, [*notices, *not_read], page)
    write_text(answers, "\n".join(map(as_text, views)))


def read_results(study: FinishedStudy, inspections: list[Path]) -> StudyResults:
    """Read all that the report shows of one study."""
    provenance = json.loads((study.folder / "provenance.json").read_bytes())
    inspected = [json.loads(path.read_bytes()) for path in inspections]
    return KINDS[study.config.studies[study.name].kind].read_results(study, inspected, provenance)
