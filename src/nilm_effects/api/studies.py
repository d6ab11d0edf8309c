"""Runs a whole study, or only the analysis of its scores, and returns the tables and figures."""

import subprocess
import sys
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import yaml
from pydantic_core import PydanticSerializationError, to_jsonable_python

from nilm_effects.api.arguments import as_list, as_path, public
from nilm_effects.api.frames import as_memory_file
from nilm_effects.config.fields import validated
from nilm_effects.config.file import OWN, require_readable
from nilm_effects.config.households import AnalysisConfig
from nilm_effects.errors import UserError
from nilm_effects.files import SHIPPED
from nilm_effects.io.frames import read_csv
from nilm_effects.report.results import StudyResults

# The report, the statistics and Snakemake are slow to import, so each is imported where it is used.
if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from nilm_effects.report.parts import StudyView

RESULTS = Path("results")


class Results(dict[str, pd.DataFrame]):
    """A dictionary of result tables by name, with the report's `answer` and `figures`."""

    def __init__(self, tables: dict[str, pd.DataFrame], results: StudyResults) -> None:
        super().__init__(tables)
        self._results = results

    @property
    def answer(self) -> str:
        """The study's question and its answer, as `answers.txt` has them."""
        from nilm_effects.report.page import as_text

        return as_text(self._view)

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        """The report's Matplotlib figures, by the names of their files in `report_files`."""
        from nilm_effects.report.exports import list_figures

        return list_figures(self._view)

    @cached_property
    def _view(self) -> "StudyView":
        from nilm_effects.report.page import make_view

        return make_view(self._results)

    def __repr__(self) -> str:
        return f"Results(tables={list(self)})"


@public
def analyse(
    scores: pd.DataFrame | str | Path,
    houses: pd.DataFrame | str | Path,
    terms: str | Iterable[str] | None = None,
    **keys: Any,
) -> Results:
    """Test which characteristics of the houses are associated with the scores.

    This returns the tables of `nilm-effects analyse`, and writes no file. `terms` are the
    characteristics to test, by default all. `keys` are the config keys under `analysis`.
    """
    from nilm_effects.analysis.scores import labelled
    from nilm_effects.commands.analyse import analyse_tables

    method = validated(AnalysisConfig, keys, "analyse")
    chosen = None if terms is None else list(map(str, as_list(terms))) or None
    results, _ = analyse_tables(
        _as_table("scores", scores), _as_table("houses", houses), chosen, method
    )
    tables = {name: labelled(table, results.scores) for name, table in results.tables.items()}
    return Results(tables, results)


@public
def run_study(
    config: Mapping[str, Any] | str | Path | None = None,
    name: str | None = None,
    cores: int | None = None,
) -> Results:
    """Run one study into `./results`, as `nilm-effects run` does, and return its results.

    `config` is a dictionary or the path of a YAML file, and is merged over the shipped config.
    `name` is needed if the config has several studies. By default, all cores are used.
    """
    from snakemake.utils import update_config

    from nilm_effects.pipeline.job_settings import list_inspections
    from nilm_effects.studies.interface import FinishedStudy
    from nilm_effects.studies.plan import make_plan
    from nilm_effects.studies.report import read_results

    if cores is not None and not (isinstance(cores, int) and cores > 0):
        raise UserError(f"run_study: `cores` must be a positive whole number, not {cores!r}.")
    own, origin = _read_config(config)
    own["run"] = [name or _find_only_study(own, origin)]
    values = require_readable(SHIPPED / "config" / "config.yaml")
    update_config(values, own)
    plan = make_plan(values, origin)
    (name,) = plan.config.run
    if name in plan.waiting:
        raise UserError(f"The study '{name}' is waiting for its data. {plan.waiting[name]}")
    _run_workflow(own, cores)

    folder = RESULTS.absolute() / name
    inspections = list(map(Path, list_inspections(plan, name)))
    tables = {path.stem: read_csv(path) for path in sorted(folder.glob("*.csv"))}
    return Results(tables, read_results(FinishedStudy(name, plan.config, folder), inspections))


def _as_table(name: str, given: object) -> Path:
    if isinstance(given, pd.Series):
        given = given.to_frame()
    if isinstance(given, pd.DataFrame):
        return as_memory_file(given, name)
    return as_path(name, given, "a pandas DataFrame or a path")


def _read_config(config: object) -> tuple[dict[str, Any], str]:
    """Return a copy of the user's config with only plain values, and its name for messages."""
    if isinstance(config, Mapping):
        try:
            return to_jsonable_python(dict(config), fallback=_to_plain_value), "config"
        except PydanticSerializationError as error:
            raise UserError(f"config: {error}") from None
    if config is None and not OWN.exists():
        return {}, "config"
    path = as_path("config", OWN if config is None else config, "a dictionary or a path")
    if not (path.suffix or path.exists()):
        raise UserError(f"{path}: there is no such file. If it is a study, write name='{path}'.")
    return require_readable(path), str(path)


def _to_plain_value(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic | pd.Index | pd.Series):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    raise UserError(
        f"config: it can hold only values that YAML can, and not {value!r:.80}. Name a model of "
        "your own by its import path, or pass the function to `fit`."
    )


def _find_only_study(config: dict[str, Any], origin: str) -> object:
    studies = as_list(config.get("run") or config.get("studies") or [])
    if len(studies) == 1:
        return studies[0]
    if not studies:
        raise UserError(
            f"{origin}: it has no `studies`. Add one, or name a shipped study, as in "
            "name='published'."
        )
    choices = ", ".join(map(str, studies))
    raise UserError(f"{origin}: it has several studies. Set `name` to one of: {choices}.")


def _run_workflow(config: dict[str, Any], cores: int | None) -> None:
    """Run the command in a process of its own, and show its progress here."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "config.yaml")
        path.write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")
        command = [sys.executable, "-m", "nilm_effects", "run", "--configfile", str(path)]
        with subprocess.Popen(
            [*command, "--cores", str(cores or "all")],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,  # this has only the answer, which `Results` provides
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as process:
            assert process.stderr
            lines = []
            try:
                for line in process.stderr:
                    lines.append(line)
                    print(line, end="", file=sys.stderr, flush=True)
            except KeyboardInterrupt:
                process.terminate()
                raise
    if process.returncode:
        _, _, cause = "".join(lines).partition("Error: ")
        raise UserError(cause.strip() or "The study did not finish. Its messages are above.")
