"""Writes the report's page, and each study's answer as plain text."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from nilm_effects.files import write_text
from nilm_effects.report.experiment import overview as experiment
from nilm_effects.report.exports import Exports
from nilm_effects.report.households import overview as households
from nilm_effects.report.parts import StudyView
from nilm_effects.report.requirements import overview as requirements
from nilm_effects.report.results import ExperimentResults, HouseholdsResults, StudyResults

SIMULATED = (
    "These homes are simulated. They show that the tool works, and say nothing of real homes."
)


def write_page(
    studies: Sequence[tuple[StudyResults, Path]],
    notices: Sequence[str],
    path: Path,
) -> list[StudyView]:
    """Write the page, and export each study's figures and tables into that study's folder."""
    environment = Environment(
        loader=PackageLoader("nilm_effects.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda part: type(part).__name__
    views = [make_view(study) for study, _ in studies]
    exports = [Exports(folder, study.simulated) for study, folder in studies]
    page = environment.get_template("page.html.j2").render(
        studies=list(zip(views, exports, strict=True)), notices=notices, simulated_note=SIMULATED
    )
    write_text(path, page)
    return views


def make_view(study: StudyResults) -> StudyView:
    """Return the answer, figures and tables that the report shows for a study."""
    if isinstance(study, HouseholdsResults):
        return households.view(study)
    if isinstance(study, ExperimentResults):
        return experiment.view(study)
    return requirements.view(study)


def as_text(view: StudyView) -> str:
    """Return a study's question and answer, for a terminal."""
    title = f"{view.name}{' (simulated homes)' if view.simulated else ''}: {view.question}"
    sentences = [*view.answer.sentences, *view.answer.cautions]
    lines = (textwrap.fill(s, 100, initial_indent="- ", subsequent_indent="  ") for s in sentences)
    return "\n".join([title, *lines, ""])
