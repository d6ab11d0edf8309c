"""The statistics alone, outside the workflow: `nilm-effects analyse`."""

from pathlib import Path

from nilm_effects.analysis.regression import regress
from nilm_effects.analysis.scores import houses_of, read_scores
from nilm_effects.analysis.selection import select
from nilm_effects.config import Method
from nilm_effects.datasets import characteristics
from nilm_effects.errors import UserError
from nilm_effects.tables.frames import write_csv


def analyse(
    scores_path: Path, houses_path: Path, terms: list[str] | None, out: Path, report: bool
) -> list[str]:
    """Writes the tables into `out`, and returns what the user should know of them."""
    method = Method()
    scores = read_scores(scores_path)
    homes = characteristics.read(houses_path, houses_of(scores), terms)
    selection = select(scores, method)
    tables = {"selection": selection} | regress(scores, selection, homes, method)

    paths = {name: out / f"{name}.csv" for name in tables}
    for source in (scores_path, houses_path):
        if any(path.exists() and path.samefile(source) for path in paths.values()):
            raise UserError(f"{source}: a table would be written over this. Choose another --out.")
    for name, table in tables.items():
        write_csv(table, paths[name])
    if report:
        from nilm_effects.report.page import write_page  # Matplotlib is slow to import
        from nilm_effects.report.results import Results

        write_page(
            [Results(scores_path.stem, method, scores, homes, tables)], {}, out / "report.html"
        )
    cases = tables["diagnostics"].itertuples()
    return [f"{case.appliance} at {case.period_s:g} s: {case.note}" for case in cases if case.note]
