"""Puts each study's parts into the page's template."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from nilm_effects.analysis.scores import cases
from nilm_effects.files import write_text
from nilm_effects.report import method, paper
from nilm_effects.report.cells import case_name
from nilm_effects.report.results import Results
from nilm_effects.report.trained import Trained


def write_page(studies: list[Results], waiting: dict[str, str], path: Path) -> None:
    environment = Environment(
        loader=PackageLoader("nilm_effects.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    template = environment.get_template("page.html.j2")
    write_text(path, template.render(studies=[_view(study) for study in studies], waiting=waiting))


def _view(results: Results) -> dict[str, Any]:
    trained = Trained(results.run) if results.run else None
    views = []
    for case, mae in cases(results.scores):
        view = {"name": case_name(**case)} | method.case(results, mae=mae, **case)
        if trained:
            (model,) = results.rows("diagnostics", **case).model
            view |= trained.case(selected=mae[model], **case)
        views.append(view)
    return {
        "name": results.name,
        "simulated": results.simulated,
        "alpha": results.method.stepwise_alpha,
        "houses": len(results.homes),
        "homes": method.homes(results),
        "summary": method.summary(results),
        "printed": paper.printed(results) if results.is_published else None,
        "trained": trained.overview() if trained else None,
        "cases": views,
    }
