"""Splits the differences in error between houses into their appliances and their backgrounds."""

import numpy as np
import pandas as pd

from nilm_effects.analysis.experiment.contrasts import CASE_AND_MODEL, as_percent

COLUMNS = [*CASE_AND_MODEL, "house", "appliance_pct", "background_pct", "harder_part"]


def attribute_error(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the table `swaps`: how much each house's two parts raise the MAE above the average.

    It fits log MAE = appliance + background to the swapped houses and their controls.
    """
    swapped = scores[(scores.factor == "swap_background") & (scores.mae > 0)].fillna({"fold": 0})
    parts = []
    for case, rows in swapped.groupby(CASE_AND_MODEL, sort=False):
        # Houses swap only within their fold, so backgrounds can be compared only there.
        table = pd.concat(_fit_two_way(cells) for _, cells in rows.groupby("fold"))
        appliance, background = (
            (table.own - table.own.mean()).to_numpy(),
            table.background.to_numpy(),
        )
        figures = {
            "house": table.index,
            "appliance_pct": as_percent(appliance),
            "background_pct": as_percent(background),
            "harder_part": np.where(appliance > background, "appliance", "background"),
        }
        parts.append(pd.DataFrame(dict(zip(CASE_AND_MODEL, case, strict=True)) | figures))
    return pd.concat(parts) if parts else pd.DataFrame(columns=COLUMNS)


def _fit_two_way(rows: pd.DataFrame) -> pd.DataFrame:
    """Return each house's two effects in the logarithm, with a mean background effect of 0."""
    cells = np.log(rows.groupby(["house", "donor"], sort=False).mae.mean()).reset_index()
    own, donor = (pd.get_dummies(cells[name], dtype=float) for name in ("house", "donor"))
    effects = np.linalg.lstsq(np.hstack([own, donor]), cells.mae.to_numpy())[0]
    own_effects, donor_effects = np.split(effects, [own.shape[1]])
    table = pd.DataFrame({"own": own_effects + donor_effects.mean()}, own.columns)
    table["background"] = pd.Series(donor_effects - donor_effects.mean(), donor.columns)
    return table.loc[cells.house.unique()].dropna()
