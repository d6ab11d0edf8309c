"""Run one config under an earlier commit and under this checkout, and compare time and error.

    .venv/bin/python benchmarks/against_release.py benchmarks/six_cases.yaml [--commit bb3e9ad]

The two runs start together, each with one core, an empty results folder and no compiled code from
earlier runs. Paths in the config are relative to the folder `data` in the current folder.
"""

import argparse
import io
import os
import subprocess
import sys
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pandas as pd

CHECKOUT = Path(__file__).resolve().parents[1]
SETTINGS = ["house", "appliance", "period_s", "model", "seed"]


def unpack(commit: str, folder: Path) -> Path:
    archive = subprocess.check_output(["git", "-C", CHECKOUT, "archive", commit])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder / "src"], check=True)
    return folder


def run(commit: str, config: Path | None, folder: Path) -> tuple[float, float]:
    """Run the config under a commit, and return the elapsed seconds and the CPU seconds."""
    source = unpack(commit, folder / "source") / "src"
    (folder / "data").symlink_to(Path("data").resolve())
    environment = os.environ | {"PYTHONPATH": str(source), "XDG_CACHE_HOME": str(folder / "cache")}
    command = [sys.executable, "-m", "nilm_effects", "run", "--cores", "1"]
    command += ["--configfile", str(config.resolve())] if config else []
    began = time.perf_counter()
    with (folder / "output.txt").open("w") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"The run failed. See {output.name}")
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime


def compare_scores(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Return each model's geometric mean MAE, or its mean score in a requirements study."""
    both = pd.concat({"before": before, "after": after}, names=["commit"]).reset_index(0)
    if "sweep" in both:
        scores = both.columns.intersection(["auroc", "mae_wh"])
        return both.groupby(["model", "commit"])[scores].mean().unstack()
    log_mae = np.log(both.pivot(index=SETTINGS, columns="commit", values="mae")).dropna()
    means = np.exp(log_mae.groupby("model").mean())
    return means[["before", "after"]].assign(ratio=means.after / means.before)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path, nargs="?", help="by default, the demos are run")
    parser.add_argument("--commit", default="bb3e9ad", help="to compare with HEAD")
    options = parser.parse_args()
    root = Path(mkdtemp(prefix="against_release_"))
    print(f"The results are in {root}", flush=True)
    with ThreadPoolExecutor() as pool:
        sides = [options.commit, "HEAD"], [options.config] * 2, [root / "before", root / "after"]
        times = pd.DataFrame(pool.map(run, *sides), ["before", "after"], ["elapsed_s", "cpu_s"])
    times.loc["ratio"] = times.loc["after"] / times.loc["before"]
    print(times.round(2))
    for before in sorted(root.glob("before/results/*/scores.csv")):
        after = root / "after" / before.relative_to(root / "before")
        print(f"\n{before.parent.name}")
        print(compare_scores(pd.read_csv(before), pd.read_csv(after)).round(4))


if __name__ == "__main__":
    main()
