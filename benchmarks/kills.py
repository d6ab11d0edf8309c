"""Kills a small simulated study at random moments, and checks the bytes of each that then ends.

    .venv/bin/python benchmarks/kills.py [--kills 20]

Half of the kills take every process, as a power cut does. The rest take only Snakemake, and leave
its jobs running.
"""

import argparse
import hashlib
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

COMMAND = [sys.executable, "-m", "nilm_effects", "run", "--configfile", "mine.yaml"]
CONFIG = """
run: [mine]
datasets: {homes: {format: simulated, simulation: {houses: 2, days: 10, period_s: 60}}}
studies:
  mine:
    kind: households
    dataset: homes
    cases: [{appliance: dishwasher, periods: [300]}]
    models: [dae]
    training: {epochs: 10, window: 31}
"""


def written(folder: Path) -> dict[Path, str]:
    """A hash of every result but the timings, and the names of any scratch files."""
    paths = [path for path in (folder / "results").rglob("*") if path.is_file()]
    inner = {"_cache", "_logs", "jobs", "timings.csv", "predictions", ".snakemake_timestamp"}
    return {
        path.relative_to(folder): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in paths
        if ".unfinished" in str(path) or not inner & set(path.relative_to(folder).parts)
    }


def killed(
    folder: Path, after_s: float, whole_group: bool, environment: Mapping[str, str] | None = None
) -> bool:
    """False if the run ended first."""
    with (folder / "said.txt").open("w") as said:
        run = subprocess.Popen(
            COMMAND, cwd=folder, env=environment, stdout=said, stderr=said, start_new_session=True
        )
    try:
        run.wait(after_s)
    except subprocess.TimeoutExpired:
        (os.killpg if whole_group else os.kill)(run.pid, signal.SIGKILL)
        run.wait()
        return True
    if run.returncode:
        sys.exit((folder / "said.txt").read_text())
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    wanted, rng = parser.parse_args().kills, random.Random(0)
    with TemporaryDirectory() as name:
        folder, began = Path(name), time.monotonic()
        (folder / "mine.yaml").write_text(CONFIG)
        killed(folder, 3600, True)
        right, whole_s, kills = written(folder), time.monotonic() - began, 0
        while kills < wanted:
            shutil.rmtree(folder / "results")
            before = kills
            while killed(
                folder, rng.uniform(0, 0.6 * whole_s) if kills < wanted else 3600, kills % 2 == 0
            ):
                kills += 1
            same = written(folder) == right
            print(f"after {kills - before} kills, the {len(right)} files are the same: {same}")


if __name__ == "__main__":
    main()
