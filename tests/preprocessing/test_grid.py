import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nilm_effects.preprocessing.common_grid import common_period_ns
from nilm_effects.preprocessing.series import Series
from nilm_effects.studies.households.score import score_periods


def rows_at(periods, seconds):
    """One truth and one prediction, binned at each period."""
    group = []
    for period_s in periods:
        binned = seconds.groupby(seconds.index // period_s * period_s).mean()
        metadata = {"house": "1", "appliance": "a", "period_s": period_s, "threshold_w": 10}
        metadata["meter_info"] = {}
        metadata["fits"] = [{"model": "m", "seed": 0, "column": "m.0"}]
        power_w = {name: values.to_numpy() for name, values in binned.items()}
        metadata |= {"constant_w": 0, "split": "time"}
        group.append(Series(binned.index.to_numpy() * 10**9, power_w, metadata))
    return [row for (row,) in score_periods(group, common_period_ns(periods), {})]


def readings(seed):
    values = np.random.default_rng(seed).exponential(100, (7200, 3))
    return pd.DataFrame(values, columns=["aggregate", "truth", "m.0"])


@given(st.integers(0, 99), st.sampled_from([(10, 60), (40, 60), (5, 30, 300)]), st.integers(0, 9))
def test_one_prediction_scores_the_same_at_every_period(seed, periods, gap):
    seconds = readings(seed).drop(range(600 * gap, 600 * gap + 600))
    rows, step_s = rows_at(periods, seconds), np.lcm.reduce(periods)
    coarse = seconds.groupby(seconds.index // step_s).mean()
    assert rows[0]["mae"] > rows[-1]["mae"]
    for row in rows:
        assert row["common_period_s"] == step_s
        assert row["mae_common"] == pytest.approx((coarse.truth - coarse["m.0"]).abs().mean())


def test_a_bin_that_one_period_has_in_part_counts_for_none():
    seconds = readings(0)
    found = rows_at((10, 60), seconds.drop(range(20, 30)))
    right = rows_at((60,), seconds[60:])[0]["mae"]
    assert [row["mae_common"] for row in found] == pytest.approx([right, right])


def test_periods_with_no_whole_bin_in_common_have_no_common_score():
    assert np.isnan([row["mae_common"] for row in rows_at((97, 101), readings(0))]).all()
