import numpy as np
import pandas as pd
import pytest
import verdict_calibration
from scipy import stats

from nilm_effects.analysis.requirements.curves import curves
from nilm_effects.analysis.requirements.sufficiency import requirements
from nilm_effects.config.requirements import SufficiencyCriteria


def scores(means, sweep="houses", noise=0.002, model="cnn1", seed=0, houses=12):
    """Houses differ by more than the points do, which only a paired test sees past."""
    rng = np.random.default_rng(seed)
    values = np.add.outer(rng.normal(0, 0.03, houses), means) + rng.normal(
        0, noise, (houses, len(means))
    )
    table = (
        pd.DataFrame(values).melt(var_name="point", ignore_index=False).reset_index(names="house")
    )
    cost = 2**table.point
    point = (
        {"houses": cost, "samples_per_block": 900}
        if sweep == "houses"
        else {"houses": 9, "samples_per_block": cost}
    )
    table = table.assign(appliance="oven", model=model, sweep=sweep, **point, mean_wh=2)
    return table.assign(
        period_s=90 / table.samples_per_block, auroc=table.value, mae_wh=2 - 2 * table.value
    )


def answered(table):
    both = (
        [table, table[table.point == 0].assign(sweep="rate")]
        if table.sweep[0] == "houses"
        else [table]
    )
    return requirements(pd.concat(both, ignore_index=True), SufficiencyCriteria()).iloc[0].fillna(0)


@pytest.mark.parametrize(
    ("means", "noise", "right"),
    [
        ([0.7, 0.8, 0.89, 0.9], 0.002, ("enough", 4, 4, 2)),
        ([0.9, 0.9, 0.9], 0.002, ("enough", 1, 1, 0)),
        ([0.7, 0.8, 0.9], 0.002, ("more_than", 4, 4, 2)),
        ([0.8, 0.87, 0.9], 0.002, ("cannot_tell", 4, 2, 1)),
        ([0.9], 0.002, ("cannot_tell", 1, 1, 0)),
        ([0.5, 0.55, 0.6], 0.002, ("more_than", 0, 0, 4)),
        ([0.5, 0.5, 0.5], 0.002, ("none_works", 0, 0, 0)),
        ([0.85, 0.85, 0.85], 0.08, ("cannot_tell", 0, 1, 0)),
        ([0.7, 0.7, 0.7], 0.002, ("cannot_tell", 0, 1, 0)),
    ],
)
def test_each_kind_of_answer(means, noise, right):
    row = answered(scores(means, noise=noise))
    assert (row.houses_answer, row.houses, row.houses_low, row.houses_more_than) == right


def test_a_slower_rate_that_is_better_is_found():
    row = answered(scores([0.6, 0.95, 0.8, 0.8], "rate"))
    assert (row.rate_answer, row.samples_per_block, row.rate_more_than_hz) == ("enough", 2, 1 / 90)
    assert answered(scores([0.5, 0.55, 0.6], "rate")).rate_answer == "none_works"


def test_energy_is_judged_against_the_zero_baseline():
    table = scores([0.0, 0.5, 0.52], "rate", model="sgn")
    assert answered(table).samples_per_block == 2
    assert curves(table).query("model == 'always_zero'").estimate.tolist() == [2, 2, 2]


def test_one_heavy_user_does_not_hide_that_energy_is_estimated_well():
    table = scores([0.9, 0.9], "rate", model="sgn")
    use_wh = np.where(table.house == 0, 40, 1 + table.house % 3)
    assert answered(table.assign(mean_wh=use_wh, mae_wh=0.05 * use_wh)).rate_answer == "enough"


def test_the_recommendation_rests_on_the_best_classifier():
    kinds = {"sgn": 0.99, "cnn1": 0.8, "lenet": 0.9}
    table = pd.concat(
        [scores([0.5, top], "rate", model=m) for m, top in kinds.items()], ignore_index=True
    )
    found = requirements(table, SufficiencyCriteria())
    assert found.model[found.recommended].tolist() == ["lenet"]


@pytest.mark.parametrize(("top", "best"), [(0.95, "fcn"), (0.85, "lenet")])
def test_a_disaggregator_competes_for_the_recommendation_by_its_auroc(top, best):
    kinds = {"lenet": 0.9, "fcn": top}
    table = pd.concat([scores([0.5, kinds[m]], "rate", model=m) for m in kinds], ignore_index=True)
    found = requirements(table, SufficiencyCriteria())
    assert found[found.recommended][["model", "metric"]].to_numpy().tolist() == [[best, "auroc"]]


def test_repeats_are_not_extra_houses_and_a_house_with_one_state_has_no_say():
    table = scores([0.8], "rate")
    repeated = pd.concat(
        [table] * 5 + [table[:1].assign(house=99, auroc=np.nan)], ignore_index=True
    )
    (point,) = curves(repeated).itertuples()
    right = stats.t.interval(0.95, 11, table.auroc.mean(), 2**0.5 * table.auroc.sem())
    assert (point.low, point.high, point.test_houses) == pytest.approx((*right, 12))


def test_a_point_that_just_misses_the_tolerance_is_seldom_recommended():
    tables = (scores([0.869] * 4 + [0.9], "rate", noise=0.02, seed=seed) for seed in range(100))
    assert np.mean([0 < answered(table).samples_per_block < 16 for table in tables]) <= 0.05


@pytest.mark.parametrize("houses", [1, 2, 3, 5])
def test_a_few_houses_get_no_verdict_however_well_they_agree(houses):
    row = answered(scores([0.9, 0.9, 0.9], houses=houses))
    assert (row.houses_answer, row.houses) == ("cannot_tell", 0)


def test_a_verdict_has_its_count_and_scipys_exact_bound():
    table = scores([0.6, 0.9, 0.9], "rate", houses=30)
    table.loc[(table.point == 1) & (table.house < 2), "auroc"] -= 0.05
    row = answered(table)
    counts = row.samples_per_block, row.rate_adequate_houses, row.rate_counted_houses
    right = stats.binomtest(28, 30, alternative="greater").proportion_ci(1 - 0.05 / 3).low
    assert (*counts, row.rate_adequate_low) == (2, 28, 30, pytest.approx(right))


def test_an_energy_model_that_loses_to_a_constant_is_not_useful():
    table = scores([0.5, 0.5], "rate", model="sgn")
    assert answered(table).rate_answer == "enough"
    assert answered(table.assign(constant_mae_wh=0.8)).rate_answer == "none_works"


def test_a_quick_calibration_asserts_little_that_is_false_and_names_the_slowest_rate():
    wrong, _ = verdict_calibration.measure(houses=8, failing=0.1, gap_sd=0.01, draws=100)
    _, named = verdict_calibration.measure(houses=12, failing=0, gap_sd=0.01, draws=100)
    assert wrong <= 0.05
    assert named >= 0.8
