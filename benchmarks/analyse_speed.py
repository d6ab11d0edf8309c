"""Times `nilm-effects analyse` as a whole process, on the published tables and on simulated ones.

.venv/bin/python benchmarks/analyse_speed.py
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from nilm_effects.files import PUBLISHED


def simulated(folder: Path, houses: int, characteristics: int, cases: int) -> tuple[Path, Path]:
    """Three models and two seeds. A third of the characteristics are categories of three levels."""
    rng = np.random.default_rng(0)
    homes = pd.DataFrame(
        {
            f"c{i}": rng.choice(list("abc"), houses) if i % 3 == 2 else rng.integers(1, 6, houses)
            for i in range(characteristics)
        }
    )
    levels = {"house": homes.index, "appliance": range(cases), "model": list("xyz"), "seed": [0, 1]}
    scores = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    use_w = rng.lognormal(2, 0.5, (houses, cases))[scores.house, scores.appliance]
    mae = (use_w * rng.lognormal(-0.5, 0.3, len(scores))).round(2)
    scores = scores.assign(period_s=60, mean_power=use_w, mae=mae, simulated=True)
    scores.to_csv(folder / "scores.csv", index=False)
    homes.to_csv(folder / "houses.csv", index_label="house")
    return folder / "scores.csv", folder / "houses.csv"


def seconds(*arguments: object) -> float:
    began = time.perf_counter()
    command = [sys.executable, "-m", "nilm_effects", "analyse", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began


def main(folder: Path) -> None:
    print("| Scores | Seconds | With `--report` |\n|---|--:|--:|")
    for name, size in {
        "the published tables": None,
        "300 cases of 20 houses and 4 characteristics": (20, 4, 300),
        "6 cases of 250 houses and 30 characteristics": (250, 30, 6),
    }.items():
        tables = (
            simulated(folder, *size) if size else (PUBLISHED / "mae.csv", PUBLISHED / "houses.csv")
        )
        times = (seconds(*tables, "--out", folder / "out", *flags) for flags in ([], ["--report"]))
        print(f"| {name} | {' | '.join(f'{s:.1f}' for s in times)} |", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
