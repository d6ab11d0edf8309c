from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ARGS = ("analyse", "scores.csv", "houses.csv", "--out", "out")


@pytest.fixture
def study():
    """Scores and homes. Each occupant adds 50% to the error; the garden does nothing."""
    rng, houses = np.random.default_rng(1), 40
    homes = pd.DataFrame(
        {
            "house": range(1, houses + 1),
            "occupants": rng.integers(1, 6, houses),
            "garden": rng.choice(["yes", "no"], houses),
        }
    )
    mae = 5 * 1.5**homes.occupants * rng.lognormal(0, 0.2, houses)
    return homes[["house"]].assign(appliance="kettle", period_s=10, model="mine", mae=mae), homes


@pytest.fixture
def analyse(command):
    def run(scores, homes, *options, refused=False, **saving):
        scores.to_csv("scores.csv", index=False, **saving)
        homes.to_csv("houses.csv", index=False, **saving)
        if refused:
            return command.refusal(*ARGS, *options)
        printed = command(*ARGS, *options)
        tables = {path.stem: pd.read_csv(path) for path in Path("out").glob("*.csv")}
        return tables | {"said": printed.err, "headlines": printed.out}

    return run
