"""`nilm-effects analyse` runs the statistics of a households study on scores from any tool."""

from functools import partial
from pathlib import Path

import pandas as pd

from nilm_effects.analysis.inference import predictor
from nilm_effects.analysis.scores import houses_of, read_scores, write_tables
from nilm_effects.analysis.signal_measures import load_terms, measures_by_house
from nilm_effects.analysis.terms import check_names
from nilm_effects.config.households import AnalysisConfig
from nilm_effects.datasets import characteristics
from nilm_effects.errors import UserError
from nilm_effects.files import write_text
from nilm_effects.names import house_key
from nilm_effects.report.results import HouseholdsResults
from nilm_effects.studies.households import regress, select


def analyse(
    scores_path: Path, houses_path: Path, terms: list[str] | None, method: AnalysisConfig, out: Path
) -> HouseholdsResults:
    """Analyse two tables, and write the results into the folder `out`."""
    results, predictor_json = analyse_tables(scores_path, houses_path, terms, method)
    for path in (out / f"{name}.csv" for name in results.tables):
        for source in (scores_path, houses_path):
            if path.exists() and path.samefile(source):
                raise UserError(
                    f"{source}: a table would be written over this. Choose another --out."
                )
    write_tables(results.tables, results.scores, out)
    write_text(out / predictor.FILE, predictor_json)
    return results


def analyse_tables(
    scores_path: Path, houses_path: Path, terms: list[str] | None, method: AnalysisConfig
) -> tuple[HouseholdsResults, str]:
    """Return the results, and the text of the file that `predict-error` reads."""
    scores = read_scores(scores_path, method.response)
    measures = measures_by_house(scores).dropna(axis=1, how="all")
    described = load_terms(terms, partial(characteristics.read_all, houses_path), measures)
    homes = characteristics.select_houses(described, houses_of(scores), houses_path)
    scored = set(map(house_key, homes.index))
    unscored = [house for house in described.index if house_key(house) not in scored]
    homes = pd.concat([homes, described.loc[unscored]])  # so that they are reported as unscored
    check_names(method, homes)
    tables = select.tables_of(scores, method)
    regressed, predictor_json = regress.results_of(scores, tables["selection"], homes, method)
    results = HouseholdsResults(scores_path.stem, method, scores, homes, tables | regressed)
    return results, predictor_json
