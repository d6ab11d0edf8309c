"""The functions by which an experiment changes a house."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nilm_effects.preprocessing.factors import CHANGES
from nilm_effects.preprocessing.factors.home import Home, borrow
from nilm_effects.preprocessing.series import DAY_NS

NEW_YEAR_NS = 16_071 * DAY_NS  # 2014-01-01
LONDON = 51.5, -0.1


def make_home(days=10, period_s=60, seed=0, known=1.0, **fields):
    rng, rows = np.random.default_rng(seed), days * 86_400 // period_s
    time_ns = (NEW_YEAR_NS + np.arange(rows) * period_s * 10**9)[rng.random(rows) < known]
    aggregate_w = rng.uniform(100, 3000, len(time_ns)).astype("float32")
    home = Home("1", time_ns, period_s, aggregate_w, {}, len(time_ns) * 2 // 3, rng, LONDON)
    return replace(home, **fields)


def added_w(factor, level, **keys):
    home = make_home(**keys)
    return CHANGES[factor](home, level).aggregate_w - home.aggregate_w


@given(st.floats(0.1, 1000), st.sampled_from([7, 60, 1800]), st.integers(0, 9), st.floats(0.5, 1))
def test_a_coarse_meter_changes_no_days_energy_by_a_whole_step(step_wh, period_s, seed, known):
    home = make_home(3, period_s, seed, known)
    counted_wh = CHANGES["resolution_wh"](home, step_wh).aggregate_w * period_s / 3600
    day = home.time_ns // DAY_NS
    change_wh = np.bincount(day, counted_wh - home.aggregate_w.astype(float) * period_s / 3600)
    assert np.abs(change_wh).max() < step_wh
    assert np.allclose(counted_wh / step_wh, np.round(counted_wh / step_wh))


def test_lost_readings_come_in_bursts_and_a_higher_level_loses_the_same_and_more():
    few, many = (added_w("lost_pct", percent, days=200) != 0 for percent in (5, 20))
    assert (few.mean(), many.mean()) == pytest.approx((0.05, 0.2), rel=0.15)
    assert many[few].mean() > 0.999
    assert few.sum() / np.count_nonzero(np.diff(few.astype(int)) == 1) > 30


def test_a_long_gap_is_filled_from_earlier_days_and_a_short_one_is_interpolated():
    home = make_home(days=100)
    wave_w = 1000 + 900 * np.sin(2 * np.pi * (home.time_ns % DAY_NS) / DAY_NS)
    error_w = CHANGES["lost_pct"](home.with_aggregate(wave_w), 20).aggregate_w - wave_w
    # A line across two hours of this wave misses it by at most 32 W, and across six by 260 W.
    assert 10 < np.abs(error_w[7 * 1440 :]).max() < 35


def test_solar_follows_the_sun_and_gives_a_british_yield():
    output_w = -added_w("solar_kwp", 4, days=365, period_s=600).reshape(365, 144)
    assert 750 < output_w.sum() / 6 / 4000 < 1200  # kWh a year for each kWp
    assert output_w[:, :18] == pytest.approx(0, abs=0.01)
    assert -0.01 < output_w.min() < 2500 < output_w.max() < 4000
    assert 10 < output_w.mean(axis=0).argmax() / 6 < 14
    assert output_w[150:200].sum() > 2 * output_w[:50].sum()


@pytest.mark.parametrize(("factor", "level"), [("solar_kwp", 4), ("ev_kw", 7), ("lost_pct", 20)])
def test_each_house_has_its_own_draws_and_they_do_not_depend_on_later_rows(factor, level):
    home = make_home()

    def change(seed, rows=None):
        own = replace(home, time_ns=home.time_ns[:rows], aggregate_w=home.aggregate_w[:rows])
        return CHANGES[factor](replace(own, rng=np.random.default_rng(seed)), level).aggregate_w

    assert change(1, 9000)[:8000] == pytest.approx(change(1)[:8000])
    assert np.abs(change(1) - change(2)).mean() > 10


def test_a_car_needs_the_same_energy_from_any_charger():
    slow_w, fast_w = (added_w("ev_kw", power_kw, days=60) for power_kw in (7, 22))
    assert (slow_w.max(), fast_w.max()) == pytest.approx((7000, 22_000))
    assert slow_w.sum() == pytest.approx(fast_w.sum(), rel=0.03)
    assert 3 < slow_w.mean() * 24 / 1000 < 10  # kWh a day


@given(st.integers(6, 20), st.integers(6, 20), st.integers(0, 99))
def test_borrowed_rows_keep_their_hour_and_their_side_of_the_split(days, donor_days, seed):
    donor = make_home(donor_days, 3600)
    home = make_home(days, 3600, seed, 0.9, donor=donor)
    rows = borrow(home, np.arange(len(donor.time_ns), dtype="float32")).astype(int)
    is_test = np.arange(len(rows)) >= home.first_test_row
    assert ((rows >= donor.first_test_row) == is_test).all()
    assert np.mean(donor.time_ns[rows] % DAY_NS == home.time_ns % DAY_NS) > 0.9


def test_a_house_that_is_its_own_donor_gets_other_days():
    for seed in range(20):
        home = make_home(9, 3600, seed)
        rows = borrow(replace(home, donor=home), np.arange(9 * 24, dtype="float32"))
        assert (rows != np.arange(9 * 24)).all()


def with_clamp():
    """The main meter reads the kettle 20% above its plug, and splits each edge over two rows."""
    home, rng = make_home(days=20), np.random.default_rng(1)
    rows = len(home.time_ns)
    kettle_w = 2000.0 * np.repeat(rng.random(rows // 10) < 0.05, 10)
    lamp_w = 100.0 * np.repeat(rng.random(rows // 120) < 0.3, 120)
    seen_w, background_w = (
        1.2 * (0.7 * kettle_w + 0.3 * np.roll(kettle_w, 1)),
        rng.normal(300, 5, rows),
    )
    plugs_w = {"kettle": kettle_w, "lamp": lamp_w}
    home = replace(home, aggregate_w=seen_w + lamp_w + background_w, plugs_w=plugs_w)
    return home, seen_w + lamp_w, background_w


@pytest.mark.parametrize("percent", [0, 50, 100, 200])
def test_only_the_unmetered_load_is_scaled(percent):
    home, metered_w, background_w = with_clamp()
    found_w = CHANGES["background_pct"](home, percent).aggregate_w
    assert np.abs(found_w - metered_w - percent / 100 * background_w).max() < 80


def test_a_removed_appliance_leaves_no_ghost_where_a_plain_subtraction_would():
    home, _, background_w = with_clamp()
    rest_w, changed = background_w + home.plugs_w["lamp"], CHANGES["remove"](home, "Kettle")
    assert np.abs(home.aggregate_w - home.plugs_w["kettle"] - rest_w).max() > 700
    assert np.abs(changed.aggregate_w - rest_w).max() < 60
    assert not changed.plugs_w["kettle"].any()
    control_w = CHANGES["remove"](home, "").aggregate_w
    assert control_w == pytest.approx(CHANGES["background_pct"](home, 100).aggregate_w)
