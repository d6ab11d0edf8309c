import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nilm_effects.config.households import Split
from nilm_effects.datasets import MeterInfo
from nilm_effects.datasets.meters.logging_modes import Logging
from nilm_effects.preprocessing.rows import concatenate_rows
from nilm_effects.preprocessing.series import Series
from nilm_effects.preprocessing.split import LeftOut, pool_houses, split, take_test_rows
from nilm_effects.preprocessing.windows import PaddedRows, cut

DAY_S = 86_400


def daily(kettle_w, house="1"):
    days = np.arange(len(kettle_w))
    power_w = {"aggregate": days + 100.0, "kettle": np.array(kettle_w, float)}
    span_ns = [0, int(days[-1]) * DAY_S * 10**9]
    metadata = {"period_s": DAY_S, "span_ns": span_ns, "house": house, "meters": list(power_w)}
    metadata["meter_info"] = dict.fromkeys(power_w, MeterInfo()._asdict())
    metadata["logging"] = dict.fromkeys(power_w, Logging()._asdict())
    metadata["unusable"] = None
    return Series(days * DAY_S * 10**9, power_w, metadata)


def test_the_span_is_split_by_time_and_validation_by_known_rows():
    parts = split(daily([50] * 40 + [np.nan] * 27 + [50] * 33), "kettle", Split(), 15)
    assert parts.train.bins.tolist() == list(range(34))
    assert parts.validation.bins[parts.validation.known].tolist() == list(range(34, 40))
    assert parts.test.bins.tolist() == list(range(67, 100))


def test_dates_set_the_span_even_where_the_recording_ends_early():
    parts = split(daily([50] * 100), "kettle", Split(start="1970-01-11", end="1970-04-21"), 15)
    assert (parts.train.bins[0], parts.test.bins[0], parts.test.bins[-1]) == (10, 77, 99)


@pytest.mark.parametrize(
    ("kettle_w", "reason"),
    [
        ([0] * 60 + [50] * 40, "never on"),
        ([50] * 60 + [np.nan] * 40, "no test rows"),
        ([np.nan] * 70 + [50] * 30, "no training rows"),
        ([50] * 67 + [50, np.nan, np.nan] * 11, "known mostly while it is on"),
    ],
)
def test_an_appliance_that_cannot_be_scored_has_a_reason(kettle_w, reason):
    with pytest.raises(LeftOut, match=reason):
        split(daily(kettle_w), "kettle", Split(), 15)


def test_a_house_needs_the_least_hours_of_known_test_rows():
    series = daily([50] * 69 + [np.nan] * 31)
    assert split(series, "kettle", Split(min_test_hours=48), 15).test.known.sum() == 2
    with pytest.raises(LeftOut, match="48 hours of known test rows"):
        split(series, "kettle", Split(min_test_hours=49), 15)


@pytest.mark.parametrize(("others", "train", "validation"), [(2, 34, 6), (5, 80, 20)])
def test_an_unseen_house_is_in_no_training_or_validation(others, train, validation):
    own, *rest = (  # the last never uses it
        daily([(50 + house) * (house <= others)] * 20, str(house)) for house in range(others + 2)
    )
    plan = Split(split="unseen_house")
    parts = pool_houses([(series, "kettle", 15) for series in rest], plan)
    assert take_test_rows(own, "kettle", plan, 15).appliance_w.tolist() == [50] * 20
    assert (len(parts.train.bins), len(parts.validation.bins)) == (train, validation)
    seen = {*parts.train.appliance_w, *parts.validation.appliance_w}
    assert seen == {50 + int(house) for house in parts.houses} == set(range(51, 51 + others))
    assert (np.diff(concatenate_rows([parts.train, parts.validation]).bins) > 0).all()
    # Each house is a stretch of its own, though all have the same dates.
    assert (np.diff(parts.train.bins) != 1).sum() == len(set(parts.train.appliance_w)) - 1


@given(st.lists(st.integers(1, 30), min_size=1, max_size=6), st.sampled_from([3, 9, 15]))
def test_windows_cover_every_row_and_stay_within_their_stretch(lengths, window):
    stretch = np.repeat(np.arange(len(lengths)), lengths)
    padded = PaddedRows.for_windows(np.arange(len(stretch)) + stretch, window, False, 1)
    centred = cut(padded.repeated(stretch), padded.positions - window // 2, window)
    assert (centred == stretch[:, None]).all()
    for stride in (1, 3, window):
        starts = padded.covering(stride)
        assert not np.ptp(cut(padded.repeated(stretch), starts, window), axis=1).any()
        covered = (starts[:, None] + np.arange(window)).ravel()
        assert np.isin(padded.positions, covered).all()
    assert len(set(covered)) == len(covered)
