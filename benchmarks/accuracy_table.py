"""Prints a finished study's scores beside the paper's and the always-zero baseline, as Markdown.

.venv/bin/python benchmarks/accuracy_table.py results/refit
"""

import sys
from pathlib import Path

from scipy.stats import gmean

from nilm_effects.report.paper import with_published
from nilm_effects.tables.frames import read_csv


def main(folder: Path) -> None:
    scores = with_published(read_csv(folder / "scores.csv"))
    timings = read_csv(folder / "timings.csv")
    fits = timings[timings.stage == "fit"].set_index(["job", "model", "seed"]).seconds
    print("| Case | Always zero | Model | MAE | Paper | Ratio | F1 | Seconds |")
    print("|---|--:|---|--:|--:|--:|--:|--:|")
    for row in scores.itertuples():
        job = f"{folder.name}/jobs/{row.house}/{row.appliance}/{row.period_s:g}"
        print(
            f"| {row.appliance}, {row.period_s:g} s | {row.mean_power:.2f} | {row.model} "
            f"| {row.mae:.2f} | {row.mae_printed:.2f} | {row.mae / row.mae_printed:.2f} "
            f"| {row.f1:.2f} | {fits[job, row.model, row.seed]:.0f} |"
        )
    jobs = timings[timings.stage != "fit"]
    print(f"\nGeometric mean of the ratios: {gmean(scores.mae / scores.mae_printed):.3f}")
    print(f"All jobs: {jobs.seconds.sum() / 60:.1f} min; largest: {jobs.peak_mb.max():.0f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
