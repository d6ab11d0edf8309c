"""Each model against always saying zero, and how much its error varies by seed and by house."""

import numpy as np
import pandas as pd

from nilm_effects.analysis.scores import CASE

KEYS = [*CASE, "model"]


def skill(scores: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The tables `skill`, by house, and `models`, over houses."""
    seeds = scores.dropna(subset="mae").groupby([*KEYS, "house"], sort=False)
    houses = seeds.agg(
        mae=("mae", "mean"),
        mean_power=("mean_power", "mean"),
        seeds=("mae", "size"),
        variance=("mae", "var"),
    ).reset_index()
    houses["skill"] = 1 - houses.mae / houses.mean_power.where(houses.mean_power > 0)
    # A mean below 0 is not the error of saying zero, and with no use and no error there is no test.
    houses["mean_power"] = houses.mean_power.where(houses.mean_power >= 0)
    houses["no_skill"] = (houses.mae >= houses.mean_power) & (houses.mae > 0)

    models = houses.groupby(KEYS, sort=False).agg(
        houses=("mae", "size"),
        seeds=("seeds", "max"),
        seed_spread_w=("variance", "mean"),
        house_spread_w=("mae", "std"),
        median_skill=("skill", "median"),
        no_skill=("no_skill", "sum"),
        known=("mean_power", "count"),
    )
    models["seed_spread_w"] = np.sqrt(models.seed_spread_w)
    models["no_skill"] = models.no_skill.where(models.pop("known") > 0)
    known = houses.dropna(subset="mean_power")
    return {
        "skill": known[[*KEYS, "house", "mae", "mean_power", "skill", "no_skill"]],
        "models": models.rename(columns={"no_skill": "no_skill_houses"}).reset_index(),
    }
