"""The time and memory to prepare one simulated house at 15 Hz, from ENERTALK's files to blocks.

.venv/bin/python benchmarks/blocks_memory.py [DAYS ...]
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory


def measure(days: str, folder: Path) -> None:
    def command(*arguments: str) -> None:
        run = [sys.executable, "-m", "nilm_effects", *arguments]
        subprocess.run(run, cwd=folder, check=True, capture_output=True)

    command(
        "simulate",
        "--format",
        "enertalk",
        "--houses",
        "1",
        "--days",
        days,
        "--out",
        "data/enertalk",
    )
    # A study needs a second house, though only the first is prepared here.
    (folder / "data/enertalk/02").symlink_to("01")
    command("run", "results/enertalk/jobs/01/blocks.json")
    results = folder / "results"
    for timing in (
        results / "_cache/data/enertalk/01/load.json",
        results / "enertalk/jobs/01/blocks.json",
    ):
        job = json.loads(timing.read_bytes())
        size_mb = sum(path.stat().st_size for path in timing.parent.rglob("*")) / 2**20
        print(
            f"| {days} | {job['stage']} | {job['seconds']:.0f} | {job['peak_mb']} | {size_mb:.0f} |"
        )


if __name__ == "__main__":
    print("| Days | Stage | Seconds | Peak MB | Result, MB |\n|--:|---|--:|--:|--:|")
    for days in sys.argv[1:] or ["3", "30"]:
        with TemporaryDirectory() as scratch:
            measure(days, Path(scratch))
