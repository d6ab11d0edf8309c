"""An experiment's statistics, against SciPy and statsmodels."""

import experiment_calibration as calibration
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from nilm_effects.analysis.experiment.contrasts import contrast_houses, pair_scores, paired_t_test
from nilm_effects.analysis.experiment.one_house import estimate_interval
from nilm_effects.analysis.experiment.tolerance import find_adequate_levels
from nilm_effects.config.requirements import SufficiencyCriteria
from nilm_effects.registry.factors import FACTORS


def as_scores(factor, by_level):
    """Each level has its scores by house and seed. The level None is the unchanged house."""
    rows = [
        {"house": str(house), "factor": level and factor, "level": level, "mae": score, "f1": score}
        for level, scores in by_level.items()
        for house, by_seed in enumerate(scores)
        for score in np.atleast_1d(by_seed)
    ]
    shared = {"donor": None, "fold": np.nan, "mean_power": 100, "constant_mae": 120}
    return pd.DataFrame(rows).assign(**calibration.CASE, **shared)


def contrast(factor, by_level, response="mae"):
    scores = as_scores(factor, by_level)
    levels = {factor: [level for level in by_level if level not in (None, "control")]}
    pairs = pair_scores(scores, FACTORS, levels, response)
    return contrast_houses(pairs, scores, FACTORS, levels, response).set_index("level")


@settings(max_examples=10)
@given(st.integers(3, 15), st.integers(0, 999))
def test_a_contrast_is_scipys_paired_t_test_on_the_logs_of_the_mean_over_seeds(houses, seed):
    mae = np.random.default_rng(seed).lognormal(0, 0.5, (3, houses, 2))
    table = contrast("solar_kwp", {None: mae[0], "2": mae[1], "4": mae[2]})
    control, *levels = np.log(mae.mean(axis=2))
    tests = [stats.ttest_rel(level, control) for level in levels]
    assert table.p_study.tolist() == pytest.approx(
        multipletests([test.pvalue for test in tests], method="holm")[1]
    )
    ends_pct = 100 * np.expm1([test.confidence_interval() for test in tests])
    assert table[["low_pct", "high_pct"]].to_numpy() == pytest.approx(ends_pct)
    assert table.houses_worse.tolist() == [(level > control).sum() for level in levels]


def test_houses_that_share_a_lucky_model_get_statsmodels_clustered_interval():
    rng, folds = np.random.default_rng(0), np.arange(18) % 5
    log_ratios = rng.normal(0, 0.1, 18) + rng.normal(0, 0.5, 5)[folds]
    fitted = sm.OLS(log_ratios, np.ones(18)).fit(
        cov_type="cluster", cov_kwds={"groups": folds}, use_t=True
    )
    expected = fitted.params[0], *fitted.conf_int()[0], fitted.pvalues[0]
    assert paired_t_test(log_ratios, folds) == pytest.approx(expected)


def test_a_factor_that_subtracts_is_compared_with_its_control():
    row = contrast("remove", {None: [9] * 3, "control": [4] * 3, "kettle": [2] * 3}).loc["kettle"]
    assert (row.effect_pct, row.compared_with) == (pytest.approx(-50), "control")


def test_a_score_that_falls_to_zero_counts_and_a_lower_f1_is_worse():
    row = contrast("ev_kw", {None: [0.8, 0.8, 0.8, 0], "7": [0, 0.4, 0.9, 0]}, "f1").loc["7"]
    assert (row.houses, row.houses_worse, row.houses_better) == (4, 2, 1)
    assert row.effect_pct < -70


def test_two_houses_give_no_general_claim():
    row = contrast("ev_kw", {None: [1, 1], "7": [2, 2.01]}).loc["7"]
    assert row[["low_pct", "high_pct", "p_study"]].isna().all()
    assert not row.supported


def test_one_houses_interval_agrees_with_a_t_interval_over_its_days():
    changed = np.random.default_rng(0).normal(150, 5, 12)
    ends = estimate_interval(lambda kept: np.array([100, changed[kept].mean()]), np.arange(12))
    expected = np.array(stats.ttest_1samp(changed, 0).confidence_interval()) - 100
    assert ends == pytest.approx(expected, abs=0.1)


def test_the_fewest_days_that_are_within_the_tolerance_in_most_homes_are_found():
    mae = np.random.default_rng(0).uniform(20, 40, 20)
    thirty = mae + np.r_[[6, 6], np.ones(18)]  # the tolerance is 5 W
    by_level = {None: mae, "7": mae + 20, "30": thirty, "90": mae, "365": mae[:3]}
    levels = {"training_days": ["7", "30", "90", "365"]}
    scores = as_scores("training_days", by_level)
    table = find_adequate_levels(scores, FACTORS, levels, SufficiencyCriteria()).set_index("level")
    assert table.adequate_houses.to_dict() == {"7": 0, "30": 18, "90": 20, "unchanged": 20}
    assert table.index[table.enough].tolist() == ["30"]
    exact = stats.binomtest(18, 20, alternative="greater").proportion_ci(1 - 0.05 / 4)
    assert table.adequate_low["30"] == pytest.approx(exact.low)


def test_a_quick_run_of_the_calibration():
    population = calibration.measure_population(12)
    placebos = population.filter(like="placebo")
    # In so few homes, a placebo's mean is not yet 0, which the coverage takes as its true effect.
    population[placebos.columns] = placebos - placebos.mean()
    rates = calibration.error_rates(population, 15)
    assert rates["+25% found, beside the placebos"] > 0.8
    assert rates["coverage, all levels"] > 0.8
    by_house, clustered = (calibration.coverage_with_folds(500, 0.1, c) for c in (False, True))
    assert by_house < 0.88 < 0.93 < clustered
