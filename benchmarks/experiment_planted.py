"""Do experiments find what was planted? The homes are simulated here, with a 2 kW kettle.

    python benchmarks/experiment_planted.py [MODEL]

A network is trained for 4% of its usual steps. The default model is `co`.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from in_process import run_experiment

from nilm_effects.datasets import SIMULATED_MARK

DAYS, MINUTES = 9, 9 * 1440
CASES = [{"appliance": "kettle", "periods": [60]}]
HARD_HOUSE = 3


def uses(
    rng: np.random.Generator, a_day: int, minutes: int, power_w: float | np.ndarray
) -> np.ndarray:
    """Return a load that runs once, at a random time, in each of `a_day` parts of a day."""
    slot = 1440 // a_day
    starts = rng.integers(slot - minutes, size=(DAYS * a_day, 1))
    is_on = (np.arange(slot) >= starts) & (np.arange(slot) < starts + minutes)
    return (is_on * np.reshape(power_w, (-1, 1))).ravel()


def write_homes(folder: str, houses: int, hard: str = "") -> dict:
    """Write the homes. In one of them, the `appliance` or the `background` can be made hard."""
    Path(folder).mkdir()
    Path(folder, SIMULATED_MARK).write_text('{"simulation": {}}')
    for house in range(1, houses + 1):
        rng, made_hard = np.random.default_rng(house), hard if house == HARD_HOUSE else ""
        weakest_w = 300 if made_hard == "appliance" else 1900
        kettle_w = uses(rng, 6, 5, rng.uniform(weakest_w, 2100, 6 * DAYS))
        background_w = rng.normal(200, 20, MINUTES) + uses(rng, 4, 60, 300) + uses(rng, 1, 3, 2000)
        if made_hard == "background":
            background_w += uses(rng, 4, 5, 2000)
        columns = {"aggregate": kettle_w + background_w, "kettle": kettle_w}
        _write(folder, house, columns)
    return {"format": "table", "path": folder, "logging": "polled"}


def write_donors(folder: str, houses: int) -> dict:
    """Write two loads of the same energy: one looks like the kettle, and the other does not."""
    Path(folder).mkdir()
    for house in range(1, houses + 1):
        rng = np.random.default_rng([house, 1])
        plugs_w = {"lookalike": uses(rng, 4, 5, 2000), "unlike": uses(rng, 4, 100, 100)}
        _write(
            folder,
            house,
            {"aggregate": sum(plugs_w.values()) + rng.normal(100, 5, MINUTES)} | plugs_w,
        )
    return {"format": "table", "path": folder, "logging": "polled"}


def _write(folder: str, house: int, columns: dict[str, np.ndarray]) -> None:
    time = pd.date_range("2020-06-01", periods=MINUTES, freq="min", tz="UTC")
    pd.DataFrame({"time": time} | columns).to_parquet(Path(folder, f"{house}.parquet"))


def added_loads(houses: int, **study) -> pd.DataFrame:
    datasets = {"homes": write_homes("homes", houses), "donors": write_donors("donors", houses)}
    vary = {"add": ["lookalike", "unlike"]}
    tables = run_experiment(datasets, cases=CASES, vary=vary, donor_dataset="donors", **study)
    return tables["contrasts"].set_index("level")


def swap(hard: str, houses: int, **study) -> pd.DataFrame:
    datasets = {"homes": write_homes("homes", houses, hard)}
    tables = run_experiment(datasets, cases=CASES, vary={"swap_background": 2}, **study)
    return tables["swaps"].set_index("house")


def main(model: str = "co") -> None:
    study = {"models": [model], "training": {"steps_pct": 4}}
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        print(
            added_loads(8, **study)[
                ["effect_pct", "low_pct", "high_pct", "p_study", "houses_worse"]
            ]
        )
    for hard in ("appliance", "background"):
        with TemporaryDirectory() as folder:
            os.chdir(folder)
            print(f"With a hard {hard} in house {HARD_HOUSE}:")
            print(swap(hard, 5, **study)[["appliance_pct", "background_pct", "harder_part"]])


if __name__ == "__main__":
    main(*sys.argv[1:])
