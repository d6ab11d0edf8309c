"""`fcn`'s shared fits, unseen houses and plugged-in models, through `nilm-effects run`."""

import io
import json
import sys

import pandas as pd
import pytest
from projects import DATA, OWN_MODELS, Project

PLUGINS = {
    "small": {"keras": "my_models:build", "params": {"units": 8}},
    "mean": {"nilmtk": "my_models.Mean", "python": sys.executable},
}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_fcn_is_trained_once_for_its_appliances_whichever_are_asked_for(project):
    cases = [{"appliance": name, "periods": [300]} for name in ("washing_machine", "dishwasher")]
    study = {"houses": [1], "models": ["fcn"], "training": {"epochs": 20}}
    project.run("results/mine/scores.csv", cases=cases[:1], **study)
    fits, alone = project.fits(), project.table("scores").mae[0]
    project.run("results/mine/scores.csv", cases=cases, **study)
    assert (project.fits(), len(fits)) == (fits, 1)
    assert project.table("scores").mae[0] == alone != project.table("scores").mae[1]


def test_s2p_trains_under_jax_at_full_length(project):
    said = project.run(
        "results/mine/provenance.json", houses=[1], models=["s2p"], training={"window": 31}
    )
    (fit,) = json.loads((project.folder / "results/mine/provenance.json").read_text())["fits"]
    assert (fit["backend"], fit["steps"]) == ("jax", 800)
    assert "absl" not in said


def test_plugged_in_models_score_each_house_from_the_others(project):
    study = {"plugins": PLUGINS, "models": ["small", "mean"], "split": "unseen_house"}
    project.run(houses=[1, 2], **study)
    assert project.table("scores").model.tolist() == ["small", "mean"] * 2
    said = [
        pd.read_parquet(
            project.folder / f"results/mine/predictions/{house}/washing_machine_300s.parquet"
        )
        for house in (1, 2)
    ]
    assert said[0]["mean.0"].to_numpy() == pytest.approx(said[1].truth.mean(), rel=1e-4)

    model = [
        "disaggregate",
        "results/mine/models/1/washing_machine_300s_small_0.npz",
        f"{DATA}/1.csv",
    ]
    assert "--builder my_models:build" in project.command(*model, succeeds=False)
    rows = project.command(*model, "--builder", "my_models:build").partition("time,")[2]
    assert pd.read_csv(io.StringIO(rows)).washing_machine.max() == pytest.approx(
        said[0]["small.0"].max(), rel=1e-3
    )

    (project.folder / "my_models.py").write_text(OWN_MODELS + "EDITED = True\n")
    assert project.would_run(houses=[1, 2], **study)["train"] == project.training_jobs()["train"]
    absent = PLUGINS | {"mean": {"nilmtk": "absent.Mean"}}
    assert "no module 'absent'" in project.run(succeeds=False, **study | {"plugins": absent})


def test_a_house_that_fails_leaves_the_others_work_and_no_report(project):
    path = project.folder / DATA / "1.csv"
    pd.read_csv(path).assign(washing_machine=400).to_csv(path, index=False)
    plugins = {"mean": {"nilmtk": "my_models.Mean", "params": {"fails_above": 300}}}
    said = project.run("--cores", "1", plugins=plugins, models=["mean"], succeeds=False)
    assert "my_models.Mean failed under" in said
    assert "too much" in said
    assert len(project.fits()) == 2
    assert not (project.folder / "results/report.html").exists()
