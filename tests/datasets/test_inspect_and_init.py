import io
from pathlib import Path

import layouts
import numpy as np
import pandas as pd
import pytest
import yaml

from nilm_effects.studies.plan import make_plan

HOME = layouts.simulated(days=90, period_s=60)
LATER = HOME.index >= "2014-07-20"
SUN_W = 1500 * np.maximum(np.sin((HOME.index.hour - 6) / 12 * np.pi), 0)
SPOILT = {
    "kettle is all zeros": HOME.assign(kettle=0),
    "kettle is well above the aggregate": HOME.assign(kettle=3 * HOME.kettle),
    "aggregate has only small fractions": HOME / 1000,
    "dishwasher has only small fractions": HOME.assign(dishwasher=HOME.dishwasher / 1000),
    "aggregate hardly ever falls": HOME.assign(aggregate=HOME["aggregate"].cumsum() + 10**5),
    "like solar export.": HOME.assign(aggregate=HOME["aggregate"] - SUN_W),
    "solar export cut off at 0": HOME.assign(aggregate=(HOME["aggregate"] - SUN_W).clip(0)),
    "dishwasher peaks near": HOME.assign(dishwasher=HOME.dishwasher * np.where(LATER, 0.6, 1)),
    "dishwasher is often on until": HOME.assign(dishwasher=HOME.dishwasher * ~LATER),
    "aggregate is frozen for": HOME.assign(aggregate=HOME["aggregate"].mask(LATER, 445)),
    "readings that are too high": HOME.assign(kettle=1000 * HOME.kettle),
    "hours with no aggregate": HOME.assign(aggregate=HOME["aggregate"].mask(LATER)),
    "1 row lie far": pd.concat([HOME, HOME[:1].set_axis([pd.Timestamp(0)])]),
}


def inspected(command, frame, *flags):
    Path("data").mkdir()
    frame.rename_axis("time").to_parquet("data/2.parquet")
    return command("inspect", "data", *flags)


@pytest.mark.parametrize(("said", "frame"), SPOILT.items(), ids=SPOILT)
def test_what_would_spoil_a_study_is_pointed_out(command, said, frame):
    assert said in inspected(command, frame).out


def test_a_sound_house_draws_no_warning(command):
    assert "Nothing was found" in inspected(command, HOME).out


def test_the_table_counts_what_was_planted(command):
    minutes = np.arange(1000)
    frame = pd.DataFrame(
        {"aggregate": 3000.0 + minutes % 7, "kettle": 2500.0 * (minutes % 100 == 50)},
        pd.Timestamp("2014-07-15") + pd.to_timedelta(minutes, "min"),
    )
    frame.iloc[100:140, 0], frame.iloc[455:545, 0], frame.iloc[720, 1] = 0, 2999, 49_000
    table = pd.read_csv(
        io.StringIO(inspected(command, frame.drop(frame.index[800:830]), "--csv").out)
    )
    total, kettle = table.itertuples()
    assert (total.period_s, total.coverage, total.gaps, total.longest_gap_h) == (60, 0.84, 3, 1.5)
    assert (total.zero_aggregate, total.frozen_aggregate, total.frozen_stretches) == (40, 90, 1)
    assert (kettle.activations, kettle.too_high, kettle.readings) == (10, 1, 970)


@pytest.mark.parametrize("name", layouts.WRITERS)
def test_init_writes_a_config_that_plans_as_it_is(command, name):
    layouts.WRITERS[name]("my data: #1", HOME[:12_000:2] if name == "table" else HOME[:3000])
    assert f"in the {name} format" in command("init", "my data: #1").err
    plan = make_plan(yaml.safe_load(Path("nilm-effects.yaml").read_text()), "")
    periods_s = {target.period_s for target in plan.targets["mine"]}
    assert min(periods_s) == (120 if name == "table" else 60)
    assert {"washing_machine", "dishwasher"} <= {
        target.appliance for target in plan.targets["mine"]
    }
    assert "exists already" in command.refusal("init", "my data: #1")


def test_init_takes_what_enough_houses_share_and_sees_kilowatts(command):
    Path("data").mkdir()
    for house in range(5):
        own = HOME[:3000].drop(columns=["kettle"] * (house > 0)) / 1000
        own = own.assign(microwave=0, dishwasher=1000 * own.dishwasher)
        own.to_csv(f"data/{house}.csv", index_label="time")
    Path("data/5.txt").touch()
    assert "Not read: data/5.txt" in command("init", "data").err
    config = yaml.safe_load(Path("nilm-effects.yaml").read_text())
    assert config["datasets"]["homes"]["unit"] == "kW"
    assert config["datasets"]["homes"]["channels"] == {"all": {"dishwasher": {"unit": "W"}}}
    cases = config["studies"]["mine"]["cases"]
    assert [case["appliance"] for case in cases] == ["washing_machine", "dishwasher"]
