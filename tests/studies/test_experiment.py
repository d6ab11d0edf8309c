"""Experiments and unseen houses, through their stages in this process, with the model `co`."""

import fcntl
import re
import shutil
import sys
from pathlib import Path

import experiment_planted as planted
import layouts
import numpy as np
import pandas as pd
import pytest
import yaml
from in_process import FOLDER, STORE, run_experiment

from nilm_effects import api, files
from nilm_effects.config.households import Split
from nilm_effects.errors import UserError
from nilm_effects.files import SHIPPED
from nilm_effects.preprocessing.predictions import list_predictions, read_predictions
from nilm_effects.registry.factors import Variant
from nilm_effects.report.page import as_text, write_page
from nilm_effects.studies.households.planning import open_dataset
from nilm_effects.studies.households.task_rows import RowReader
from nilm_effects.studies.households.tasks import Evaluation, Recording, SeriesKey
from nilm_effects.studies.interface import FinishedStudy
from nilm_effects.studies.plan import KINDS, make_plan

CASES = [{"appliance": "kettle", "periods": [120]}]
UNSEEN = {"split": "unseen_house"}
OWN_FACTORS = """
import numpy as np

def hum(home, level):
    home.plugs_w["kettle"][:] = 0
    return home.aggregate_w + level * home.rng.normal(size=len(home.aggregate_w))

def peek(home, level):
    return home.aggregate_w + level * home.aggregate_w.mean()

def short(home, level):
    return home.aggregate_w[1:]
"""


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "my_factors", raising=False)
    Path("my_factors.py").write_text(OWN_FACTORS)


def simulated(houses=3, **keys):
    simulation = {"houses": houses, "days": 6, "period_s": 60} | keys
    return {"format": "simulated", "simulation": simulation}


def fits():
    return {path.name for path in STORE.glob("*.npz")}


def plan_of(datasets=None, **study):
    study = {"kind": "experiment", "dataset": "homes", "cases": CASES, "models": ["co"]} | study
    datasets = datasets or {"homes": simulated(6)}
    return make_plan({"run": "mine", "datasets": datasets, "studies": {"mine": study}}, "mine.yaml")


def report(**study):
    finished = FinishedStudy("mine", plan_of(**study).config, FOLDER)
    results = KINDS["experiment"].read_results(finished, [], {"versions": {"nilm-effects": "1"}})
    (view,) = write_page([(results, FOLDER)], [], Path("report.html"))
    return " ".join(as_text(view).split()), Path("report.html").read_text()


def test_every_factor_keeps_the_test_rows_and_the_truth():
    vary = {
        "training_days": [2, 90],
        "period_s": [240, 360],
        "resolution_wh": [0, 50],
        "lost_pct": 20,
        "background_pct": [0, 100],
        "solar_kwp": 4,
        "ev_kw": 7,
        "add": "dishwasher",
        "remove": "microwave",
        "swap_background": 1,
    }
    tables = run_experiment({"homes": simulated()}, cases=CASES, vary=vary)
    scores, contrasts = tables["scores"], tables["contrasts"].set_index(["factor", "level"])
    same = scores.groupby(["house", scores.factor == "period_s"])[["test_rows", "mean_power"]]
    assert same.nunique().eq(1).all(axis=None)
    assert set(scores.common_period_s[scores.factor == "period_s"]) == {720}
    assert set(scores.factor[scores.simulated_load]) == {"solar_kwp", "ev_kw", "add"}
    assert set(scores.factor[scores.level == "control"]) == {
        *("period_s", "background_pct", "remove", "swap_background")
    }
    for nothing in (("background_pct", "100"), ("resolution_wh", "0")):
        assert contrasts.loc[nothing, ["effect_pct", "low_pct", "p_study"]].tolist() == [0, 0, 1]
    assert (contrasts.effect_pct.dropna() != 0).sum() == len(contrasts) - 3
    assert contrasts.houses["training_days", "90"] == 0
    assert tables["left_out"].reason.str.contains("only 4.0 days before the test rows").sum() == 3
    added = scores[scores.factor == "add"]
    assert added.donor.is_unique
    assert (added.donor != added.house).all()

    answer, page = report(vary=vary)
    assert "No house could be scored after training on only 90 days" in answer
    assert page.count("<img") == 2
    assert "4 kWp of simulated solar" in page


def test_without_retraining_nothing_more_is_trained_and_a_study_shares_the_fits():
    datasets = {"homes": simulated(2, days=15)}
    run_experiment(datasets, kind="households", cases=CASES)
    before = fits()
    study = {"vary": {"solar_kwp": [4], "period_s": [600]}, "retrain": False}
    tables = run_experiment(datasets, cases=CASES, **study)
    assert (fits(), len(before)) == (before, 2)
    own = tables["house_contrasts"]
    assert ((own.low_pct < own.effect_pct) & (own.effect_pct < own.high_pct)).sum() == 4
    assert tables["contrasts"].p_study.isna().all()
    answer, _ = report(**study)
    assert "In house 1, " in answer
    assert "says nothing about homes in general" in answer


def test_a_job_leaves_a_model_that_another_job_is_training_until_last(monkeypatch):
    order, take_lock = [], files.take_lock

    def first_is_taken(descriptor, how):
        order.append("try" if how & fcntl.LOCK_NB else "wait")
        return len(order) > 1 and take_lock(descriptor, how)

    monkeypatch.setattr(files, "take_lock", first_is_taken)
    run_experiment({"homes": simulated(4)}, kind="households", cases=CASES)
    assert order == ["try", "try", "wait", "try", "try"]  # in two jobs
    assert len(list_predictions(FOLDER / "predictions")) == len(fits()) == 4


def test_a_new_house_or_level_trains_nothing_else():
    run_experiment({"homes": simulated()}, cases=CASES, houses=[1, 2], vary={"solar_kwp": 4})
    before = fits()
    run_experiment({"homes": simulated()}, cases=CASES, vary={"solar_kwp": [2, 4]})
    assert (len(before), len(fits())) == (2 * 2, 3 * 3)


@pytest.mark.parametrize("keys", [{}, UNSEEN | {"test_houses": [1, 2]}], ids=["seen", "unseen"])
def test_no_test_row_reaches_training_through_a_factor_or_a_donor(keys):
    vary = {"add": "kettle", "swap_background": 1, "background_pct": 50, "peek": 1}
    study = {"cases": CASES, "vary": vary, "factors": {"peek": "my_factors.peek"}} | keys
    datasets = {"homes": planted.write_homes("homes", 4 if keys else 2)}
    first, before = run_experiment(datasets, **study)["scores"], fits()
    for path in (Path("homes/1.parquet"), Path("homes/2.parquet")):
        readings = pd.read_parquet(path)
        is_test = readings.time >= ("2020-01-01" if keys else "2020-06-07 01:00")
        readings.loc[is_test, ["aggregate", "kettle"]] *= 1.5
        readings.to_parquet(path)
    shutil.rmtree("results/_cache/data")
    assert (run_experiment(datasets, **study)["scores"].mae != first.mae).all()
    assert fits() == before


def test_a_look_alike_raises_the_error_and_an_unlike_load_of_the_same_energy_hardly_does():
    found = planted.added_loads(4)
    assert found.effect_pct["lookalike"] > 200
    assert found.supported["lookalike"]
    assert abs(found.effect_pct["unlike"]) < 30


@pytest.mark.parametrize("hard", ["appliance", "background"])
def test_a_swap_blames_the_part_that_was_made_hard(hard):
    found = planted.swap(hard, 4)
    row = found.loc[str(planted.HARD_HOUSE)]
    assert row.harder_part == hard
    assert row[f"{hard}_pct"] == found[["appliance_pct", "background_pct"]].max(axis=None)


def test_a_users_factor_runs_and_cannot_change_the_truth():
    study = {"datasets": {"homes": simulated(1)}, "cases": CASES, "vary": {"Hum": [0, -500]}}
    tables = run_experiment(factors={"hum": "my_factors.hum"}, **study)
    assert tables["scores"].mean_power.nunique() == 1
    assert np.sign(tables["contrasts"].set_index("level").effect_pct).to_dict() == {
        "-500": 1,
        "0": 0,
    }
    for function, message in (("short", "one finite number for each"), ("absent", "failed in")):
        with pytest.raises(UserError, match=message):
            run_experiment(factors={"hum": f"my_factors.{function}"}, **study)


def test_folds_train_once_for_each_fold_and_once_on_all_houses():
    run_experiment({"homes": simulated(5)}, kind="households", cases=CASES, folds=2, **UNSEEN)
    assert len(fits()) == 3
    models = {path.parent.name: api.load_model(path).metadata for path in FOLDER.glob("models/*/*")}
    houses = {name: "".join(model.origin.houses) for name, model in models.items()}
    assert houses == {
        "1": "24",
        "3": "24",
        "5": "24",
        "2": "135",
        "4": "135",
        "all_houses": "12345",
    }
    tested = map(read_predictions, list_predictions(FOLDER / "predictions"))
    for energy, found in zip(models["all_houses"].held_out, tested, strict=True):
        assert energy.house == found.metadata["house"]
        assert energy.predicted_kwh == pytest.approx(found.power_w["co.0"].sum() / 30_000)
        assert energy.true_kwh == pytest.approx(found.power_w["truth"].sum() / 30_000)


def test_another_data_set_is_scored_by_one_model_and_fewer_houses_are_nested():
    datasets = {"homes": simulated(3), "other": simulated(2, seed=1)}
    vary = {"training_houses": [1, 2, 3, 4]}
    tables = run_experiment(datasets, cases=CASES, vary=vary, test_dataset="other", **UNSEEN)
    trained_on = [set(api.load_model(STORE / name).metadata.origin.houses) for name in fits()]
    one, two, three = sorted(trained_on, key=len)
    assert one < two < three
    assert tables["contrasts"].houses.tolist() == [2, 2, 2, 0]
    assert tables["contrasts"].effect_pct[2] == 0


def test_jobs_have_one_model_and_about_three_minutes_of_work():
    models = ["fcn", "dae"]
    jobs = plan_of(models=models, vary={"ev_kw": [3, 7]}, training={"steps_pct": 30}).jobs["mine"]
    assert [sum(len(job.tasks) for job in jobs if job.model == m) for m in models] == [18, 18]
    assert 60 < min(job.seconds for job in jobs) <= max(job.seconds for job in jobs) < 240
    assert len(plan_of(vary={"ev_kw": 7}).jobs["mine"]) == 2


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"vary": {"solar_kw": 4}}, "Did you mean 'solar_kwp'"),
        ({"vary": {}}, "at least 1 item"),
        ({"vary": ["solar_kwp"]}, "give each factor with its levels"),
        ({"vary": {"lost_pct": 100}}, "lost_pct: .* 95"),
        ({"vary": {"solar_kwp": [float("nan")]}}, "solar_kwp: "),
        ({"vary": {"ev_kw": list(range(51))}}, "at most 50 levels"),
        ({"vary": {"training_houses": 2}}, "Add `split: unseen_house`"),
        ({"vary": {"training_days": 2}, "retrain": False}, "needs `retrain: true`"),
        ({"vary": {"period_s": 180}, "retrain": False}, "must be a multiple"),
        ({"vary": {"remove": "Kettle"}}, "is scored in `cases`"),
        ({"vary": {"remove": "frige"}}, "Did you mean 'fridge'"),
        ({"vary": {"add": "boiler"}}, "donor_dataset"),
        ({"vary": {"swap_background": 6}}, "needs 7 test houses"),
        ({"vary": {"swap_background": 1}} | UNSEEN, "tested on only 1"),
        ({"vary": {"adapt_days": 1}} | UNSEEN, "not possible for the model 'co'"),
        ({"folds": 2}, "Add `split: unseen_house`"),
        ({"folds": 2, "test_houses": 1} | UNSEEN, "are alternatives"),
        ({"test_houses": [1, 2], "houses": [1, 2]} | UNSEEN, "must be left for training"),
        ({"test_dataset": "homes"} | UNSEEN, "would be seen in training"),
        ({"test_dataset": "home"} | UNSEEN, "Did you mean 'homes'"),
    ],
)
def test_a_bad_experiment_is_refused_with_its_fix(study, message):
    with pytest.raises(UserError, match=re.compile(f"mine.yaml: .*{message}")):
        plan_of(**{"vary": {"ev_kw": 7}} | study)


def test_solar_needs_a_location_unless_the_format_knows_it():
    layouts.table("homes", layouts.plain())
    study = {"vary": {"solar_kwp": 4}, "cases": [{"appliance": "dishwasher", "periods": [60]}]}
    homes = {"format": "table", "path": "homes"}
    with pytest.raises(UserError, match="Add a location"):
        plan_of({"homes": homes}, **study)
    located = {"homes": homes | {"location": {"latitude": 30, "longitude": -98}}}
    assert plan_of(located, **study).jobs["mine"][1].tasks[0].training[0].location == (30, -98)


def test_the_shipped_splits_and_the_refit_experiment_plan(command):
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
    labels = {
        1: "aggregate",
        5: "washing_machine",
        6: "dishwasher",
        10: "kettle",
        12: "fridge",
        13: "microwave",
    }
    for house in (1, 2):
        Path(folder := f"data/ukdale/house_{house}").mkdir(parents=True)
        Path(folder, "labels.dat").write_text(
            "".join(f"{n} {name}\n" for n, name in labels.items())
        )
        for number in labels:
            Path(folder, f"channel_{number}.dat").write_text("1400000000 5\n")
    values = yaml.safe_load((SHIPPED / "config/config.yaml").read_text())
    plan = make_plan(
        values | {"run": ["refit_split", "ukdale_split", "refit_experiment"]}, "config"
    )
    assert [target.house for target in plan.targets["refit_split"]] == ["2", "4", "15", "20", "8"]
    for study in ("refit_split", "ukdale_split"):
        dataset = open_dataset(plan, study)
        for task in (task for job in plan.jobs[study] for task in job.tasks):
            trained_on = {recording.series.house for recording in task.training}
            assert trained_on < dataset.metering(task.appliances[0])
            assert task.evaluations[0].recording.series.house not in trained_on
    assert plan.costs["refit_experiment"].fits == 11 * 20


def test_each_length_of_fine_tuning_is_scored_after_the_longest():
    study = {"models": ["dae"], "training": {"window": 9, "steps_pct": 1}, "cases": CASES}
    study |= UNSEEN | {"test_houses": [1], "vary": {"adapt_days": [1, 2]}}
    scores = run_experiment({"homes": simulated(2)}, **study)["scores"]
    assert scores.level.tolist()[1:] == ["control", "1", "2"]
    assert scores.test_rows[1:].nunique() == scores.mean_power[1:].nunique() == len(fits()) == 1
    whole, *adapted = map(read_predictions, list_predictions(FOLDER / "predictions"))
    assert [(found.time_ns[0] - whole.time_ns[0]) / 86_400e9 for found in adapted] == [1, 2]
    assert scores.test_rows[1] == len(adapted[1].time_ns)
    assert all("adaptation" in found.metadata["fits"][0] for found in adapted)


def test_the_days_for_fine_tuning_are_changed_without_the_later_rows():
    run_experiment({"homes": simulated(1)}, kind="households", cases=CASES)
    key, (path,) = SeriesKey("homes", "1", 120), Path("results").glob("**/series.parquet")
    reader = RowReader({key: path}, Split(**UNSEEN), {})
    _, plain = reader.test_rows(Evaluation(Recording(key), 2), "kettle")
    changed = Recording(key, Variant("peek", 1), function="my_factors.peek")
    _, labelled = reader.test_rows(Evaluation(changed, 2), "kettle")
    assert np.allclose(labelled.aggregate_w, plain.aggregate_w + plain.aggregate_w.mean())
