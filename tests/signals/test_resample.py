"""The streaming path against data rules 2 to 4 written out plainly, one reading at a time."""

from itertools import groupby
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from nilm_effects.config import Cleaning
from nilm_effects.datasets import Readings, cache
from nilm_effects.errors import UserError
from nilm_effects.signals.resample import resample

METERS = ["aggregate", "kettle"]
DEFAULT = Cleaning()


def ours(rows, period_s, rules=DEFAULT, pieces=1):
    """`rows` are (seconds, aggregate, kettle). Batches are tiny, so runs and bins span them."""
    chunks = [
        Readings(
            np.round(part[:, 0] * 1e9).astype("int64"),
            dict(zip(METERS, part[:, 1:].T.astype("f4"), strict=True)),
        )
        for part in np.array_split(np.array(rows, float), pieces)
    ]
    with TemporaryDirectory() as folder, patch.multiple(cache, BATCH_ROWS=3, DAY_NS=70 * 10**9):
        cache.write(chunks, METERS, {"origin": "test"}, Path(folder, "readings"))
        return resample(cache.Cache(Path(folder, "readings")), period_s, rules)


def frame(series):
    return pd.DataFrame(series.power_w, series.time_ns / 1e9, dtype=float)


def plain(rows, period_s, rules):
    meters = [{}, {}]
    for time, group in groupby(sorted(rows, key=lambda row: row[0]), lambda row: row[0]):
        for meter, values in zip(meters, list(zip(*group, strict=True))[1:], strict=True):
            if distinct := {v for v in values if v is not None}:
                meter[time] = mean(distinct)
    zero = {time for time, value in meters[0].items() if value == 0}
    total, plug = ({t: v for t, v in m.items() if v <= 30_000 and t not in zero} for m in meters)

    def long_runs(meter):
        runs = ([t for t, _ in run] for _, run in groupby(meter.items(), lambda item: item[1]))
        return [
            r for r in runs if len(r) >= rules.frozen_readings and r[-1] - r[0] > rules.frozen_s
        ]

    frozen = long_runs(total)
    stuck = [
        run
        for run in long_runs(plug)
        if plug[run[0]] > 500 and mean(plug[t] > total.get(t, np.inf) for t in run) > 0.5
    ]
    columns = {}
    for name, meter, runs in (("aggregate", total, frozen), ("kettle", plug, frozen + stuck)):
        kept = [(t, v) for t, v in meter.items() if not any(r[0] <= t <= r[-1] for r in runs)]
        bins = {
            b: mean(v for _, v in g) for b, g in groupby(kept, lambda item: item[0] // period_s)
        }
        for before, after in zip(list(bins), list(bins)[1:], strict=False):
            if (after - before - 1) * period_s <= 120:
                bins |= dict.fromkeys(range(before + 1, after), bins[before])
        columns[name] = pd.Series({float(b * period_s): v for b, v in bins.items()}, dtype=float)
    return pd.DataFrame(columns).dropna(subset="aggregate").sort_index()


@st.composite
def recordings(draw):
    rows, time = [], 0
    levels = st.sampled_from([None, 0, 100, 400, 900, 2000, 40_000])
    for _ in range(draw(st.integers(1, 10))):
        total, plug, varies = draw(levels), draw(levels), draw(st.booleans())
        for _ in range(draw(st.integers(1, 10))):
            time += draw(st.sampled_from([0, 10, 10, 10, 10, 10, 20, 130, 300]))
            rows.append((time, total and total + varies * (len(rows) % 4), plug))
    return rows


@given(recordings(), st.sampled_from([20, 60, 300]), st.integers(1, 5), st.randoms())
def test_any_recording_in_any_order_and_pieces_follows_the_rules(rows, period_s, pieces, random):
    rules = Cleaning(frozen_s=40, frozen_readings=4)
    right = plain(rows, period_s, rules)
    assume(len(right))
    rows = random.sample(rows + rows[:3], len(rows + rows[:3]))
    with patch("nilm_effects.signals.resample.FINEST", 0):
        found = frame(ours(rows, period_s, rules, pieces))
    pd.testing.assert_frame_equal(found, right, rtol=1e-6)


@given(st.integers(0, 2**31), st.sampled_from([0.5, 2, 10]))
def test_a_complete_series_keeps_its_energy(seed, period_s):
    power_w = np.random.default_rng(seed).uniform(1, 3000, 400)
    series = ours(np.c_[np.arange(400) / 10, power_w, power_w], period_s)
    assert series.power_w["kettle"].sum() * period_s == pytest.approx(power_w.sum() / 10, rel=1e-5)


@pytest.mark.parametrize(
    ("minutes", "plug_w", "total_w", "removed"),
    [(62, 2000, 300, 62), (61, 2000, 300, 0), (62, 500, 300, 0), (62, 2000, 2500, 0)],
)
def test_a_plug_is_frozen_only_if_long_high_and_above_the_aggregate(
    minutes, plug_w, total_w, removed
):
    series = ours([(60 * m, total_w + m, plug_w) for m in range(minutes)], 60)
    assert np.isnan(series.power_w["kettle"]).sum() == removed
    assert sum(n for _, rule, n in series.about["counts"] if rule == "frozen_plug") == removed


def test_a_period_finer_than_the_recording_is_refused():
    with pytest.raises(UserError, match="every 60 s"):
        ours([(60 * m, 100 + m, 0) for m in range(9)], 30)


def test_a_stray_stamp_allocates_nothing():
    rows = [(0, 5, 0), *((1_405_418_400 + s, 100 + s, 0) for s in range(9))]
    assert len(ours(rows, 1).time_ns) == 10


def test_a_real_recording_loses_its_frozen_stretch_and_its_spikes(command, shared):
    series = command.resample(shared / "data/refit_30s", "--period", 60)
    assert series["2015-01-05T20:47":"2015-01-06T10:00"].empty
    assert len(series["2015-01-05T19:00":"2015-01-05T20:00"]) == 60
    assert command.resample(shared / "data/refit_8s", "--period", 8).max(axis=None) <= 30_000
