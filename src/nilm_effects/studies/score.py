"""Stage: a study's predictions to `scores.csv`, and to `left_out.csv` for those that it lacks."""

from pathlib import Path

import pandas as pd

from nilm_effects import metrics
from nilm_effects.signals.series import period_ns, read_series
from nilm_effects.tables.frames import write_csv

JOB = ["house", "appliance", "period_s"]


def run(predictions: list[Path], scores: Path, left_out: Path) -> None:
    scored, absent, label = [], [], {}
    for series in map(read_series, predictions):
        about, power_w = series.about, series.power_w
        job = {name: about[name] for name in JOB}
        label = {"simulated": True} if about["simulated"] else {}
        if about["left_out"]:
            absent.append(job | {"reason": about["left_out"]})
        bins = series.time_ns // period_ns(about["period_s"])
        for fit in about["fits"]:
            figures = metrics.score(
                power_w["truth"],
                power_w[fit["column"]],
                power_w["aggregate"],
                bins,
                about["threshold_w"],
            )
            extra = {"never_on": figures["predicted_activations"] == 0, "test_rows": len(bins)}
            scored.append(job | {"model": fit["model"], "seed": fit["seed"]} | figures | extra)
    write_csv(pd.DataFrame(scored).assign(**label), scores)
    write_csv(pd.DataFrame(absent, columns=[*JOB, "reason"]).assign(**label), left_out)
