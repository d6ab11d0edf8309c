import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from nilm_effects.activations import find_rule
from nilm_effects.config import Config, datasets, experiment, households, requirements
from nilm_effects.config.datasets import Dataset
from nilm_effects.config.fields import validated
from nilm_effects.config.file import require_readable
from nilm_effects.config.plugins import Plugin
from nilm_effects.config.schema import schema
from nilm_effects.datasets import characteristics
from nilm_effects.errors import UserError
from nilm_effects.files import SHIPPED
from nilm_effects.studies import cost
from nilm_effects.studies.plan import make_plan

SHIPPED_CONFIG = yaml.safe_load((SHIPPED / "config/config.yaml").read_text())


@pytest.fixture
def plan(command):
    Path("homes").mkdir()
    Path("homes/2.csv").write_text("time,aggregate,kettle,WashingMachine\n")
    Path("homes/20.csv").write_text("time,aggregate,washing machine\n")
    Path("homes/houses.csv").write_text("house,occupants\n2,1\n20,4\n")

    def make(dataset=(), **study):
        base = {
            "kind": "households",
            "dataset": "homes",
            "cases": [{"appliance": "kettle", "periods": [10]}],
        }
        homes = {"format": "table", "path": "homes"} | dict(dataset)
        values = {"run": ["mine"], "datasets": {"homes": homes}, "studies": {"mine": base | study}}
        return make_plan(values, "mine.yaml")

    return make


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"modles": ["dae"]}, "studies.mine: unknown key 'modles'. Did you mean 'models'"),
        ({"training": {"epoch": 3}}, "studies.mine.training: unknown key 'epoch'"),
        ({"models": ["s2pp"]}, "Did you mean 's2p'"),
        ({"kind": "house"}, "households"),
        ({"houses": [2, 21]}, "Did you mean '20'"),
        ({"terms": ["ocupants"]}, "Did you mean 'occupants'"),
        ({"cases": [{"appliance": "ketle", "periods": [10]}]}, "Did you mean 'kettle'"),
        ({"cases": [{"appliance": "kettle", "periods": [0]}]}, "cases.0.periods.0"),
        ({"cases": [{"appliance": "kettle"}]}, "cases.0.periods: this key is needed"),
        ({"start": "2015-01-01", "end": "2014-01-01"}, "before `end`"),
        ({"start": "01/06/2014"}, "ambiguous"),
        ({"split": "unseen_house"}, "needs two houses"),
        ({"dataset": {"unit": "V"}}, "not a unit of power"),
        ({"analysis": {"beside": ["fnc"]}}, "Did you mean 'fcn'"),
        ({"dataset": {"channels": {"All": {"ketle": None}}}}, "'ketle', which is not there"),
        ({"start": 2014}, "not a date"),
        ({"training": {"window": 51}}, "s2s needs a `training.window` of 77"),
        ({"thresholds_w": {"ketle": 5}}, "Did you mean 'kettle'"),
        ({"min_off_s": {"ketle": 5}}, "Did you mean 'kettle'"),
        ({"dataset": {"path": "nowhere"}}, "nowhere: there is no such"),
        ({"dataset": {"format": "refit", "path": "data/refitt"}}, "refitt: there is no such"),
        ({"dataset": {"characteristics": "absent.csv"}}, "absent.csv: there is no such"),
    ],
)
def test_bad_config_is_refused_with_the_file_and_the_nearest_value(plan, change, message):
    with pytest.raises(UserError, match=f"^mine.yaml: .*{re.escape(message)}"):
        plan(**change)


def test_all_houses_means_those_that_meter_the_appliance(plan):
    cases = [
        {"appliance": "Washing-Machine", "periods": [60, 60]},
        {"appliance": "kettle", "periods": [10], "houses": "all"},
    ]
    assert plan(houses=[20], cases=cases).targets["mine"] == [
        ("20", "washing_machine", 60),
        ("2", "kettle", 10),
    ]


def test_the_shipped_config_waits_for_refit_and_then_has_the_papers_198_fits(command):
    values = SHIPPED_CONFIG | {"run": ["refit", "refit_paper"]}
    assert "data/refit" in make_plan(values, "config.yaml").waiting["refit"]
    command(
        "simulate",
        "--out",
        "data/refit",
        "--format",
        "refit",
        "--houses",
        20,
        "--days",
        1,
        "--period",
        300,
    )
    plan = make_plan(values, "config.yaml")
    assert sum(len(job.tasks) for job in plan.jobs["refit_paper"] if job.model != "fcn") == 198
    assert plan.costs["refit"].seconds / 2 < 10 * 3600  # on two cores
    assert plan.config.households("refit_paper").training.recipe == "paper"
    every = make_plan(values | {"run": ["refit_all"]}, "config.yaml").targets["refit_all"]
    assert len({job.house for job in every if job.appliance == "washing_machine"}) == 19


def test_the_shipped_enertalk_study_fits_in_a_day():
    study = Config.model_validate(SHIPPED_CONFIG).studies["enertalk"]
    houses = list(map(str, range(17)))  # as many as meter a television
    costs = [cost.of_sweep(study, a, m, houses) for a in study.appliances for m in study.models]
    assert sum(found.seconds for found in costs) < 24 * 3600


def test_a_config_as_people_write_it_is_the_clean_one():
    def refit(**user):
        return validated(Config, SHIPPED_CONFIG | user, "").studies["refit"]

    clean = {"train_share": 0.5, "start": "2014-07-15", "training": {"recipe": "paper"}}
    right = refit(studies={"refit": SHIPPED_CONFIG["studies"]["refit"] | clean}, run="refit")
    written = {"Kind": "Households", "Train-Share": "0,5", "TRAINING": {"Recipe": "Paper"}}
    for start in ("15/07/2014", "July 15, 2014", "2014/07/15"):
        assert refit(Studies={"refit": written | {"Start": start}}) == right


def test_the_schema_takes_every_config_that_we_ship_and_refuses_a_misspelt_key():
    rules = json.loads(schema())
    for path in (SHIPPED / "config/config.yaml", *SHIPPED.glob("benchmarks/*.yaml")):
        jsonschema.validate(
            json.loads(json.dumps(yaml.safe_load(path.read_text()), default=str)), rules
        )
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"studies": {"mine": {"kind": "households", "modles": ["dae"]}}}, rules)
    assert (SHIPPED / "config/schema.json").read_text() == schema(), "run `make schema`"


def test_a_table_of_ones_own_adds_to_refits_characteristics(command):
    Path("own.csv").write_text("house,pets,bedrooms\nHouse 2,3,9\n")
    dataset = Dataset(format="refit", path=".", characteristics="own.csv")
    found = characteristics.load(dataset, ["2"], ["Occupants", "pets", "bedrooms"])
    assert found.loc["2"].to_dict() == {"occupants": 4, "pets": 3, "bedrooms": 9}
    assert list(characteristics.load(dataset, ["2"], None)) == ["pets", "bedrooms"]


def test_thresholds_go_by_kind(plan):
    study = plan(thresholds_w={"Kettle": 900}).config.households("mine")
    appliances = "kettle", "washing_machine_2", "sauna"
    rules = [find_rule(a, 300, thresholds_w=study.thresholds_w) for a in appliances]
    assert [rule.threshold_w for rule in rules] == [900, 20, 15]


def test_houses_keep_the_names_that_are_written(tmp_path):
    (path := tmp_path / "mine.yaml").write_text(
        "a: {houses: [010, 1_2, no, 1.10, 0x1F, 12:30], seeds: [010]}\n"
        "b: {Houses: 011, channels: {010: {007: null}}}\n"
    )
    assert require_readable(path) == {
        "a": {"houses": ["010", "1_2", "no", "1.10", "0x1F", "12:30"], "seeds": [10]},
        "b": {"Houses": "011", "channels": {"010": {"007": None}}},
    }


def test_every_key_is_documented_with_its_default():
    manual = (SHIPPED / "config/README.md").read_text()
    documented = dict(re.findall(r"^\| `(\w+)` \| (.*?) \|", manual, re.M))
    sections = [Config, Plugin, datasets.Dataset, datasets.ChannelRule, datasets.Cleaning]
    sections += [datasets.Simulation, households.Households, households.Case, households.Training]
    sections += [households.AnalysisConfig, requirements.Requirements, requirements.BlockTraining]
    sections += [experiment.Experiment, experiment.ExperimentAnalysis, experiment.FactorPlugin]
    for section in [*sections, requirements.SufficiencyCriteria]:
        for key, field in section.model_fields.items():
            assert key in documented
            if isinstance(field.default, int | float | str):
                row = re.compile(rf"^\| `{key}` \| `(.*?)` \|", re.M)
                assert field.default in map(yaml.safe_load, row.findall(manual)), key


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "Check the path"),
        ("run: [a\nb: c", "line 2"),
        ("a: 2015-02-30", "day"),
        ("", "keys"),
        ("run: a\nrun: b", "twice"),
        ("a: &a [*a]", "without end"),
    ],
)
def test_a_config_that_cannot_be_read_is_named(command, content, cause):
    if content is not None:
        Path("mine.yaml").write_text(content)
    message = command.refusal("run", "--configfile", "mine.yaml", "--cores", 1)
    assert "mine.yaml" in message
    assert cause in message
