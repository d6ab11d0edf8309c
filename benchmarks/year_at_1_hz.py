"""Time and memory to prepare a simulated year at 1 Hz in IDEAL's layout, and to disaggregate it.

    .venv/bin/python benchmarks/year_at_1_hz.py [--days 365] [--model FILE]

The mains are read every second and a kettle every 5. Preparing is `nilm-effects resample`.
"""

import argparse
import gzip
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.csv
from reading_speed import OURS, measure

FILES = {
    "home1_hall1_sensor1c2_electric-mains_electric-combined.csv.gz": 1,
    "home1_kitchen2_sensor3_electric-appliance_kettle.csv.gz": 5,
}


def write(folder: Path, days: int) -> int:
    rng, rows = np.random.default_rng(0), 0
    for name, step_s in FILES.items():
        with gzip.open(folder / name, "wb", compresslevel=1) as file:
            for day in range(days):
                seconds = 1_483_228_800 + 86_400 * day + np.arange(0, 86_400, step_s)
                watts = 2800 * (seconds % 14_400 < 150)
                watts += rng.integers(150, 400, len(seconds)) * (step_s == 1)
                table = pa.table({"time": seconds.astype("M8[s]"), "watts": watts})
                pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))
                rows += len(seconds)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--model")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        rows = write(Path(folder), options.days)
        commands = {f"resample at {s} s": ["resample", folder, "--period", s] for s in ("60", "1")}
        if options.model:
            commands["disaggregate"] = ["disaggregate", options.model, folder]
        for name, command in commands.items():
            seconds, peak_mb = measure([*OURS, *command])
            print(f"{name}: {seconds:.0f} s, {rows / seconds:,.0f} rows a second, {peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
