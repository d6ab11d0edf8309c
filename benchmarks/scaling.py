"""Times everything that users call, on a small input and on two that are ten times as large.

    .venv/bin/python benchmarks/scaling.py [--only inspect API]

The small input is 3 simulated houses of 21 days at 10 s, as CSV files. One large input has ten
times the days, and the other ten times the houses. The studies use the cheapest models, so that the
table shows the cost of everything around the training. Each figure covers a whole command with its
child processes: their CPU time in all, and the peak memory of the largest one.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import analyse_speed
import yaml

from nilm_effects.pipeline.speeds import FILE_VARIABLE

SIZES = {"Small": (3, 21), "10 × the days": (3, 210), "10 × the houses": (30, 21)}  # noqa: RUF001
CASES = [{"appliance": name, "periods": [10, 60]} for name in ("washing_machine", "dishwasher")]
STUDIES = {
    "households": {"cases": CASES, "models": ["constant", "co"]},
    "requirements": {
        "appliances": ["washing_machine"],
        "periods": [10, 60, 300],
        "block_s": 300,
        "models": ["logistic"],
    },
    "experiment": {
        "cases": CASES[:1],
        "models": ["co"],
        "vary": {"background_pct": [0, 200], "resolution_wh": [10]},
    },
}
FCN = Path(__file__).parents[1] / "tests/stored/1/fcn.npz"
API = """
from pathlib import Path
from nilm_effects import api
for path in sorted(Path("homes").glob("[0-9]*.csv")):
    house = api.load_house(path, 10)
    model = api.fit(house, "dishwasher", "co").model
    api.score(house, model.predict(house), "dishwasher")
"""


def measure(folder: Path, *arguments: object) -> str:
    """Run Python with these arguments, and return its CPU seconds and peak memory as text."""
    environment = os.environ | {FILE_VARIABLE: str(folder / "speeds.json")}
    with (folder / "errors.txt").open("w") as errors:
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=folder,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
    _, process.returncode, used = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit((folder / "errors.txt").read_text())
    peak_mb = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return f"{used.ru_utime + used.ru_stime:.1f} s, {peak_mb:,.0f} MB"


def list_tasks(folder: Path, houses: int, days: int) -> dict[str, list[object] | None]:
    """Write one size of input, and return each task's arguments, or None if it has no such size."""
    tool, (usual_houses, usual_days) = ["-m", "nilm_effects"], SIZES["Small"]
    measure(folder, *tool, "simulate", "--out", "homes", "--houses", houses, "--days", days)
    tasks: dict[str, list[object] | None] = {}
    for kind, study in STUDIES.items():
        config = {
            "run": ["mine"],
            "datasets": {"homes": {"format": "table", "path": "../homes"}},
            "studies": {"mine": study | {"kind": kind, "dataset": "homes"}},
        }
        (folder / kind).mkdir()
        (path := folder / kind / "nilm-effects.yaml").write_text(yaml.safe_dump(config))
        flags = ["--cores", 1, "--directory", kind, "--configfile", path]
        tasks[f"`run`, {kind}"] = [*tool, "run", *flags]
    tasks["`inspect`"] = [*tool, "inspect", "homes"]
    for flags in ([], ["--score"]):
        name = " ".join(["`disaggregate", *flags]) + "`, with `fcn`"
        command = [*tool, "disaggregate", FCN, "homes/1.csv", *flags]
        tasks[name] = command if houses == usual_houses else None
    tables = analyse_speed.simulated(folder, 20 * houses // usual_houses, 4, 6)
    command = [*tool, "analyse", *tables, "--out", "analysed", "--report"]
    tasks["`analyse --report`"] = command if days == usual_days else None
    return tasks | {"API: load, fit, predict and score each house": ["-c", API]}


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="words in the tasks' names")
    words, tasks = parser.parse_args().only, {}
    for number, size in enumerate(SIZES.values()):
        (folder := scratch / str(number)).mkdir()
        tasks[folder] = list_tasks(folder, *size)
    print(f"| Task | {' | '.join(SIZES)} |\n|---|--:|--:|--:|")
    for name in tasks[folder]:
        if any(word in name for word in words):
            cells = (measure(at, *own[name]) if own[name] else "" for at, own in tasks.items())
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(temporary))
