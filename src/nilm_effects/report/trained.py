"""What only a study that we trained can show: how it was made, and its scores beside baselines."""

import json
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean

from nilm_effects.analysis.scores import CASE
from nilm_effects.config import Simulation
from nilm_effects.datasets import simulated_mark
from nilm_effects.names import house_key
from nilm_effects.report import paper, quality
from nilm_effects.report.cells import Table, case_name, number, percent, words
from nilm_effects.report.days import explored, typical_day
from nilm_effects.report.results import Run
from nilm_effects.signals.series import read_about


class Trained:
    def __init__(self, run: Run) -> None:
        self.run = run
        figures_of = run.scores.groupby(["house", *CASE, "model"], sort=False, as_index=False)
        self.scores = figures_of[["mae", "mean_power", "f1", "never_on"]].mean()
        if run.study.compare_with_paper:
            self.scores = paper.with_published(self.scores)
        self.abouts = [read_about(path) for path in run.predictions]
        self.predictions = {
            (house_key(about["house"]), about["appliance"], about["period_s"]): path
            for path, about in zip(run.predictions, self.abouts, strict=True)
        }

    def overview(self) -> dict[str, Any]:
        scores, study = self.scores, self.run.study
        ratios = (scores.mae / scores.get("mae_printed", np.nan)).dropna()
        return {
            "study": study,
            "fits": len(scores),
            "beat_zero": int((scores.mae < scores.mean_power).sum()),
            "never_on": int((scores.never_on > 0).sum()),
            "compared": len(ratios),
            "ratio": number(gmean(ratios)) if len(ratios) and ratios.all() else None,
            "planted": self._planted(),
            "left_out": self._left_out(),
            "coverage": quality.coverage(self.abouts),
            "explored": explored(self.run.predictions),
        }

    def quality(self) -> dict[str, Any]:
        return quality.view(self.run.inspections, [about["appliance"] for about in self.abouts])

    def case(self, appliance: str, period_s: float, selected: pd.Series) -> dict[str, Any]:
        """`selected` is the MAE by house of the model to choose the pictured house by."""
        rows = self.scores[
            (self.scores.appliance == appliance) & (self.scores.period_s == period_s)
        ]
        house = selected.dropna().sort_values(kind="stable").index[(selected.count() - 1) // 2]
        return {
            "baseline": self._baseline(rows),
            "day": typical_day(self.predictions[house_key(house), appliance, period_s]),
        }

    def _baseline(self, scores: pd.DataFrame) -> Table:
        kinds = ["MAE", "paper", "F1"] if "mae_printed" in scores else ["MAE", "F1"]
        rows = []
        for house, fits in scores.groupby("house", sort=False):
            rows.append([house, number(fits.mean_power.iloc[0])])
            for _, fit in fits.iterrows():
                mark = " †" if fit.never_on else " *" if fit.mae >= fit.mean_power else ""
                cells = {"MAE": number(fit.mae) + mark, "paper": number(fit.get("mae_printed"))}
                rows[-1] += [cells.get(kind, number(fit.f1)) for kind in kinds]
        header = [f"{model} {kind}" for model in scores.model.unique() for kind in kinds]
        caption = (
            "Against always saying zero. * is no better than that; † never predicts an activation. "
            "F1 is missing where nothing is on, in truth or in prediction"
        )
        return Table(caption, ["House", "Always zero", *header], rows)

    def _planted(self) -> str | None:
        dataset = self.run.dataset
        if dataset.format == "simulated":
            truth = dataset.simulation
        elif mark := simulated_mark(dataset):
            truth = Simulation.model_validate(json.loads(mark.read_bytes())["simulation"])
        else:
            return None
        effects = [
            f"{percent(pct)} in {what} per unit of {words(term)}"
            for what, planted in (
                (f"the uses of {words(', '.join(truth.use_of or ['appliances']))}", truth.use_pct),
                ("unmetered load", truth.background_pct),
            )
            for term, pct in planted.items()
            if pct
        ]
        return "; ".join(effects) or "no effect at all"

    def _left_out(self) -> Table | None:
        rows = [
            [row.house, case_name(row.appliance, row.period_s), row.reason]
            for row in self.run.left_out.itertuples()
        ]
        return (
            Table("Left out, with no score", ["House", "Case", "Because"], rows, labels=3)
            if rows
            else None
        )
