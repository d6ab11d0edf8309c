"""Compares the time that a run prints at its start with the time that it then takes.

    .venv/bin/python benchmarks/cost_estimate.py [--cores 1]

The machine is unknown to the first study. Each later one differs in its kind, models or length, and
has the speeds that the earlier ones measured.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from nilm_effects.pipeline.speeds import FILE_VARIABLE

HOUSEHOLDS = {"kind": "households", "cases": [{"appliance": "dishwasher", "periods": [60]}]}
STUDIES = {
    "`co` in four houses": HOUSEHOLDS | {"models": ["co"]},
    "`dae` in four houses, for 2 epochs": HOUSEHOLDS
    | {"models": ["dae"], "training": {"epochs": 2}},
    "A requirements study with `random_forest`": {
        "kind": "requirements",
        "appliances": ["washing_machine"],
        "periods": [10, 60],
        "block_s": 300,
        "repeats": 2,
        "models": ["random_forest"],
    },
    "`s2p` in one house, at full length": HOUSEHOLDS | {"houses": [2], "models": ["s2p"]},
}
UNITS_S = {"s": 1, "min": 60, "h": 3600}


def run(study: dict[str, Any], cores: str, speeds: Path) -> tuple[float, float]:
    """Return the printed seconds, and the seconds from then to the end of the run."""
    config = {
        "run": ["mine"],
        "datasets": {"homes": {"format": "simulated", "simulation": {"houses": 4, "days": 14}}},
        "studies": {"mine": study | {"dataset": "homes"}},
    }
    with TemporaryDirectory() as folder:
        Path(folder, "nilm-effects.yaml").write_text(yaml.safe_dump(config))
        with subprocess.Popen(
            [sys.executable, "-m", "nilm_effects", "run", "--cores", cores],
            cwd=folder,
            env=os.environ | {FILE_VARIABLE: str(speeds)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            assert process.stderr
            estimates = (re.search(r"roughly ([\d.]+) (\w+)", line) for line in process.stderr)
            number, unit = next(filter(None, estimates)).groups()
            began, rest = time.monotonic(), process.stderr.read()
    if process.returncode:
        sys.exit(rest)
    return float(number) * UNITS_S[unit], time.monotonic() - began


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cores", default="all")
    cores = parser.parse_args().cores
    print("| Study | Printed | Taken | Ratio |\n|---|--:|--:|--:|")
    for name, study in STUDIES.items():
        printed_s, taken_s = run(study, cores, scratch / "speeds.json")
        ratio = printed_s / taken_s
        print(f"| {name} | {printed_s:.0f} s | {taken_s:.0f} s | {ratio:.2f} |", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(temporary))
