"""The jobs of a study of 250 houses and the paper's six cases, and the time to plan them.

.venv/bin/python benchmarks/planning_speed.py [--split unseen_house]
"""

import argparse
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

CONFIG = """
run: [refit]
datasets: {refit: {format: table, path: homes}}
studies: {refit: {houses: all, terms: all, split: %s}}
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="time")
    with TemporaryDirectory() as folder:
        Path(folder, "homes").mkdir()
        for house in range(250):  # planning reads only the headers
            header = "time,aggregate,washing_machine,dishwasher,microwave\n"
            Path(folder, "homes", f"{house}.csv").write_text(header)
        Path(folder, "nilm-effects.yaml").write_text(CONFIG % parser.parse_args().split)
        began = time.perf_counter()
        command = [sys.executable, "-m", "nilm_effects", "run", "--dry-run"]
        said = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, check=True
        ).stdout
    counts = dict(re.findall(r"^([a-z]+) +(\d+)$", said, re.M))
    print(f"{time.perf_counter() - began:.0f} s: {counts}")


if __name__ == "__main__":
    main()
