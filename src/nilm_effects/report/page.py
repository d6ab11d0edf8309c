"""Puts each study's parts into the page's template."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from nilm_effects.analysis.samples import samples
from nilm_effects.analysis.scores import cases
from nilm_effects.files import write_text
from nilm_effects.names import counted
from nilm_effects.report import evidence, method, paper, requirements
from nilm_effects.report.cells import case_name
from nilm_effects.report.headlines import headlines
from nilm_effects.report.results import Results
from nilm_effects.report.trained import Trained


def write_page(
    studies: Sequence[Results | requirements.Swept], waiting: dict[str, str], path: Path
) -> None:
    environment = Environment(
        loader=PackageLoader("nilm_effects.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    template = environment.get_template("page.html.j2")
    views = [_view(s) if isinstance(s, Results) else requirements.view(s) for s in studies]
    write_text(path, template.render(studies=views, waiting=waiting))


def _view(results: Results) -> dict[str, Any]:
    trained = Trained(results.run) if results.run else None
    views = []
    regressed = samples(results.scores, results.tables["selection"], results.homes, results.method)
    selected = (sample for sample in regressed if not sample.is_beside)
    for (case, mae), sample in zip(cases(results.scores), selected, strict=True):
        view = method.case(results, mae=mae, values=sample.values.to_numpy(), **case)
        view |= {"name": case_name(**case), "evidence": evidence.case(results, **case)}
        if trained:
            view |= trained.case(selected=mae[sample.about["model"]], **case)
        views.append(view)
    return {
        "name": results.name,
        "simulated": results.simulated,
        "alpha": results.method.stepwise_alpha,
        "kind": "households",
        "size": [counted(results.scores.house.nunique(), "house"), counted(len(views), "case")],
        "response": results.response,
        "headlines": headlines(results),
        "intervals": evidence.effects(results),
        "periods": evidence.periods(results),
        "homes": method.homes(results),
        "summary": method.summary(results),
        "printed": paper.printed(results) if results.is_published else None,
        "trained": trained.overview() if trained else None,
        "cases": views,
    }
