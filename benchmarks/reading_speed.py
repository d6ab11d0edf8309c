"""`nilm-effects resample` against pandas' `read_csv` and `resample`, on a simulated REFIT file.

    .venv/bin/python benchmarks/reading_speed.py [--days 650] [--repeats 3] [--tenfold]

Both are whole processes that print one house at 60 s. Only ours sorts and cleans it.
`--tenfold` then times ours on a file with ten times the rows.
"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pyarrow.csv

OURS = [sys.executable, "-m", "nilm_effects"]
PANDAS = """
import sys, pandas
table = pandas.read_csv(sys.argv[1]).drop(columns=["Time", "Issues"])
table.index = pandas.to_datetime(table.pop("Unix"), unit="s", utc=True)
table.resample("60s").mean().dropna().to_csv(sys.stdout)
"""


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds, and peak memory in MB (on Linux)."""
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def repeat(file: Path, times: int) -> None:
    """Appends the file's readings again, each time later by its whole span."""
    table = pyarrow.csv.read_csv(file)
    unix, options = table["Unix"].to_numpy(), pyarrow.csv.WriteOptions(include_header=False)
    with file.open("ab") as appended:
        for number in range(1, times):
            later = unix + number * (unix[-1] - unix[0] + 8)
            table = table.set_column(0, "Time", [later.astype("M8[s]")])
            pyarrow.csv.write_csv(table.set_column(1, "Unix", [later]), appended, options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", default="650")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--tenfold", action="store_true")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        layout = ["--format", "refit"]
        simulate = ["simulate", "--out", folder, "--houses", "1", "--period", "8", *layout]
        subprocess.run([*OURS, *simulate, "--days", options.days], check=True)
        file = Path(folder, "CLEAN_House1.csv")
        print(f"{file.stat().st_size / 1e6:.0f} MB")
        ratios = []
        for _ in range(options.repeats):
            ours = measure([*OURS, "resample", folder, "--period", "60", *layout])
            theirs = measure([sys.executable, "-c", PANDAS, str(file)])
            ratios.append(theirs[0] / ours[0])
            print("ours {:.1f} s, {:.0f} MB; pandas {:.1f} s, {:.0f} MB".format(*ours, *theirs))
        print(f"median ratio: {median(ratios):.1f}")
        if options.tenfold:
            with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts at its parent's
                apart.submit(repeat, file, 10).result()
            seconds, peak_mb = measure([*OURS, "resample", folder, "--period", "60", *layout])
            print(f"ten times the rows: {seconds / ours[0]:.1f} times as long, {peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
