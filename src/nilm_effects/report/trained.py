"""What only a study that we trained can show: baselines, predictions and the data's quality."""

import json
from collections import Counter
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean

from nilm_effects.analysis.scores import CASE
from nilm_effects.config import Simulation
from nilm_effects.datasets import simulated_mark
from nilm_effects.names import AGGREGATE, house_key, meter_key, natural
from nilm_effects.report import figures, paper
from nilm_effects.report.cells import Table, case_name, number, percent, words
from nilm_effects.report.results import Run
from nilm_effects.signals.series import period_ns, read_about, read_series

DAY_NS = 86_400 * 10**9
RULES = {
    "empty": "Empty",
    "too_high": "Too high",
    "zero_aggregate": "Aggregate at 0",
    "frozen_aggregate": "Aggregate frozen",
    "frozen_plug": "Plug frozen",
}


class Trained:
    def __init__(self, run: Run) -> None:
        self.run = run
        figures_of = run.scores.groupby(["house", *CASE, "model"], sort=False, as_index=False)
        self.scores = figures_of[["mae", "mean_power", "f1", "sae", "never_on"]].mean()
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
            "coverage": self._coverage(),
            "removed": self._removed(),
        }

    def case(self, appliance: str, period_s: float, selected: pd.Series) -> dict[str, Any]:
        """`selected` is the MAE by house of the model to choose the pictured house by."""
        rows = self.scores[
            (self.scores.appliance == appliance) & (self.scores.period_s == period_s)
        ]
        house = selected.dropna().sort_values(kind="stable").index[(selected.count() - 1) // 2]
        return {"baseline": self._baseline(rows), "day": self._day(house, appliance, period_s)}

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

    def _day(self, house: str, appliance: str, period_s: float) -> figures.Picture | None:
        series = read_series(self.predictions[house_key(house), appliance, period_s])
        step_ns, truth_w = period_ns(period_s), series.power_w["truth"]
        if step_ns > DAY_NS / 4:
            return None
        days = pd.Series(truth_w).groupby(series.time_ns // DAY_NS).agg(["sum", "max", "size"])
        for wanted in (
            days["max"] > series.about["threshold_w"],
            days["size"] > days["size"].max() / 2,
        ):
            days = days[wanted[days.index]] if wanted[days.index].any() else days
        day = days["sum"].sort_values(kind="stable").index[len(days) // 2]

        rows = np.flatnonzero(series.time_ns // DAY_NS == day)
        gaps = np.flatnonzero(np.diff(series.time_ns[rows]) > step_ns) + 1

        def line(values: np.ndarray) -> np.ndarray:
            return np.insert(values[rows].astype(float), gaps, np.nan)

        seed = series.about["fits"][0]["seed"]
        address = figures.day(
            line(series.time_ns % DAY_NS / 3.6e12),
            line(series.power_w["aggregate"]),
            line(truth_w),
            {
                f["model"]: line(series.power_w[f["column"]])
                for f in series.about["fits"]
                if f["seed"] == seed
            },
            series.about["simulated"],
        )
        caption = (
            f"House {house} on {_date(day * DAY_NS)}, seed {seed}: the house with the median MAE, "
            "on its median test day by the appliance's energy among the days when it ran."
        )
        return figures.Picture(address, caption)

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
                ("how often appliances run", truth.use_pct),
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

    def _coverage(self) -> Table:
        rows = []
        series = {(about["house"], about["period_s"]): about for about in self.abouts}
        for about in sorted(series.values(), key=lambda a: (natural(a["house"]), a["period_s"])):
            filled = next(
                n for meter, rule, n in about["counts"] if (meter, rule) == (AGGREGATE, "filled")
            )
            rows.append(
                [
                    about["house"],
                    " to ".join(map(_date, about["span_ns"])),
                    f"{about['period_s']:g}",
                    f"{about['coverage']:.1%}",
                    *(f"{count:,}" for count in (filled, about["rows"], about["flagged_rows"])),
                ]
            )
        header = [
            "House",
            "Recorded",
            "Period (s)",
            "Coverage",
            "Bins filled",
            "Rows read",
            "Rows flagged",
        ]
        caption = (
            "Coverage is the share of the study's span whose aggregate is known. Counts are over "
            "the whole recording; rows that the data set flags as doubtful are kept"
        )
        return Table(caption, header, rows, labels=2)

    def _removed(self) -> Table:
        shown = {AGGREGATE, *(meter_key(case.appliance) for case in self.run.study.cases)}
        rows = []
        for house, about in {a["house"]: a for a in self.abouts}.items():
            counts = Counter({(meter, rule): count for meter, rule, count in about["counts"]})
            rows += [
                [house, words(meter), *(f"{counts[meter, rule]:,}" for rule in RULES)]
                for meter in about["meters"]
                if meter_key(meter) in shown
            ]
        caption = "Readings that each rule made unknown, over the whole recording"
        return Table(caption, ["House", "Meter", *RULES.values()], rows, labels=2)


def _date(time_ns: int) -> str:
    return f"{datetime.fromtimestamp(time_ns / 1e9, UTC):%Y-%m-%d}"
