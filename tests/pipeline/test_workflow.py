"""The whole workflow, through `nilm-effects run`, on a few simulated houses."""

import errno
import fcntl
import json
import os
import re
import shutil
import subprocess
import sys

import kills
import pandas as pd
import pytest
import yaml
from projects import DATA, STUDY, Project

from nilm_effects.errors import UserError
from nilm_effects.files import atomic_write
from nilm_effects.metrics import RESPONSES
from nilm_effects.pipeline.stages import STAGES


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("project"))
    project.printed = project.run()
    return project


@pytest.fixture
def project(finished, tmp_path):
    """The finished project, put back as it was after the test."""
    shutil.copytree(finished.folder, tmp_path / "before")
    yield finished
    shutil.rmtree(finished.folder)
    (tmp_path / "before").rename(finished.folder)


def test_a_study_writes_its_tables_and_a_report_that_say_simulated(finished):
    scores = finished.table("scores")
    assert len(scores) == 6
    assert set(RESPONSES) - set(scores) == {"mae_over_mean_power"}
    assert scores.groupby("house").mean_power.nunique().eq(1).all()
    for name in ("scores", "selection", "effects", "diagnostics", "steps", "findings", "skill"):
        assert finished.table(name).simulated.all()
    assert finished.table("timings").stage.value_counts()[["load", "fit"]].tolist() == [3, 6]
    provenance = json.loads((finished.folder / "results/mine/provenance.json").read_text())
    assert len(provenance["data_sha256"]) == 4
    assert provenance["config"]["studies"]["mine"]["training"]["recipe"] == "fast"
    page = (finished.folder / "results/report.html").read_text()
    assert "These homes are simulated" in page
    assert (
        page.count("<img")
        == len(list(finished.folder.glob("results/mine/report_files/*.pdf")))
        == 6
    )
    assert "(s2p) with nilm-effects&#39; fast recipe for 3 epochs" in page
    assert len(list(finished.folder.glob("results/mine/models/*/*.npz"))) == 6


def test_a_run_prints_its_progress_and_then_the_answer_and_the_reports_path(finished):
    answers = (finished.folder / "results/answers.txt").read_text()
    assert "simulated homes" in answers
    assert "houses that were seen in training" in " ".join(answers.split())
    before, after = finished.printed.split(answers)
    assert after.strip() == "The report is in results/report.html"
    assert re.search(r"0 of \d+ jobs done after \d+ s; about .* left", before)
    assert len([line for line in before.splitlines() if "jobs done" not in line]) <= 6


def test_the_constant_baseline_comes_from_the_training_rows(project):
    path = project.folder / DATA / "1.csv"
    readings = pd.read_csv(path)
    standby_w = 5 + 10 * (readings.time > "2014-06-08")  # which rises in the test rows
    readings["washing_machine"] = readings.washing_machine.where(lambda w: w > 50, standby_w)
    readings.to_csv(path, index=False)
    project.run("results/mine/scores.csv", houses=[1], models=["co"])
    truth_w = pd.read_parquet(project.folder / "results/mine/predictions/1").truth
    (row,) = project.table("scores").itertuples()
    assert (row.constant_w, row.constant_mae) == pytest.approx((5, (truth_w - 5).abs().mean()))


def test_a_second_run_has_nothing_to_do_and_a_fresh_one_that_is_killed_gives_the_same_bytes(
    project,
):
    assert "Nothing to be done" in project.run()
    right = kills.written(project.folder)
    assert len(right) > 40
    shutil.rmtree(project.folder / "results")
    for after_s, whole_group in ((4, True), (9, False)):
        kills.killed(project.folder, after_s, whole_group, project.environment)
    project.run()
    assert kills.written(project.folder) == right


def test_results_that_come_without_snakemakes_records_are_not_taken_as_current(project):
    fits = project.fits()
    shutil.rmtree(project.folder / ".snakemake")
    project.run(models=["dae"], terms=["bedrooms"])
    assert set(project.table("scores").model) == {"dae"}
    assert "bedrooms" in project.table("houses")
    assert project.fits() == fits


def test_a_second_run_in_the_folder_is_refused_while_the_first_works(project):
    with (project.folder / "results/_logs/run.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another run is working here" in project.run(seeds=[1], succeeds=False)


def test_a_full_disk_is_named_and_leaves_the_old_file(tmp_path):
    (path := tmp_path / "scores.csv").write_text("old")
    with (  # noqa: PT012
        pytest.raises(UserError, match=r"scores\.csv: the disk is full"),
        atomic_write(path) as scratch,
    ):
        scratch.write_text("half of the new")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(found.name, found.read_text()) for found in tmp_path.iterdir()] == [(path.name, "old")]


ANALYSIS = {"load_characteristics": 1, "select": 1, "regress": 1, "report": 1}
SCORING = ANALYSIS | {"score": 1, "explain_errors": 1}


def test_a_changed_setting_reruns_just_what_depends_on_it(project):
    more = [{"appliance": "washing_machine", "periods": [300, 600]}]
    jobs = project.would_run(cases=more)
    assert jobs.pop("train") > 0
    assert jobs == SCORING | {"resample": 3}
    assert project.would_run(terms=["bedrooms"]) == {
        "load_characteristics": 1,
        "regress": 1,
        "report": 1,
    }
    assert project.would_run(analysis={"response": "nde"}) == {
        "select": 1,
        "regress": 1,
        "report": 1,
    }
    assert project.would_run(houses=[1, 2]).keys() <= {*SCORING, "train"}
    assert project.would_run(train_share=0.66) == SCORING | project.training_jobs()
    assert (
        project.would_run(cleaning={"max_fill_s": 600})
        == SCORING | {"resample": 3, "inspect": 3} | project.training_jobs()
    )
    assert "train" not in project.would_run(run=["published", "mine"])


def test_changed_code_reruns_just_what_depends_on_it(project):
    def after(module, addition):
        with (project.folder / "tool/src/nilm_effects" / module).open("a") as file:
            file.write(addition)
        return project.would_run()

    assert after("models/training/window_trainer.py", "# a comment\n") == {}
    assert after("models/networks/s2s.py", "assert True\n") == {}
    assert after("registry/models.py", "NETWORKS = NETWORKS | {'new': NETWORKS['dae']}\n") == {}
    assert after("report/templates/page.html.j2", "<p>edited</p>") == {"report": 1}
    assert after("report/figures.py", "assert True\n") == {"report": 1}
    assert after("analysis/replication/stepwise.py", "assert True\n") == {
        "regress": 1,
        "report": 1,
    }
    assert after("studies/households/score.py", "assert True\n") == SCORING
    assert after("models/training/batches.py", "assert True\n") == SCORING | project.training_jobs()


def test_new_cases_and_seeds_train_only_what_is_new(project):
    fits, scores = project.fits(), project.table("scores")
    cases = [{"appliance": "dishwasher", "periods": [300], "houses": [1]}, *STUDY["cases"]]
    project.run(cases=cases, models=["dae"], seeds=[0, 1])
    assert fits.items() <= project.fits().items()
    assert len(project.fits()) == len(fits) + 5
    kept = project.table("scores").query("appliance == 'washing_machine' and seed == 0")
    assert kept.mae.tolist() == scores.query("model == 'dae'").mae.tolist()


def test_periods_are_compared_on_one_grid_and_any_score_can_be_the_response(project):
    cases = [{"appliance": "washing_machine", "periods": [300, 900]}]
    project.run(cases=cases, models=["co"], analysis={"response": "nde"})
    by_period = project.table("scores").set_index(["period_s", "house"])
    assert by_period.mae_common[900].tolist() == pytest.approx(by_period.mae[900].tolist(), 0.02)
    (compared,) = project.table("periods").itertuples()
    assert (compared.period_s, compared.other_period_s, compared.common_period_s) == (300, 900, 900)
    assert compared.wins == (by_period.mae_common[300] < by_period.mae_common[900]).sum()
    assert set(project.table("findings").response) == {"nde"}
    assert "Pairs of sampling periods" in (project.folder / "results/report.html").read_text()
    assert ",co,nde," in project.command("predict-error", "results", f"{DATA}/houses.csv")


def test_test_rows_never_steer_training_and_a_changed_file_reruns_its_house(project):
    def records():
        return json.loads((project.folder / "results/mine/provenance.json").read_text())["fits"]

    before, scores, path = records(), project.table("scores"), project.folder / DATA / "2.csv"
    readings = pd.read_csv(path)
    readings.loc[readings.time > "2014-06-08", ["aggregate", "washing_machine"]] += 500
    readings.to_csv(path, index=False)
    os.utime(path, (0, 0))
    jobs, fits = project.would_run(), project.fits()
    assert jobs.pop("train") > 0
    assert jobs == SCORING | {"load": 1, "inspect": 1, "resample": 1}
    project.run()
    assert project.fits() == fits
    assert records() == before
    assert (project.table("scores").mae != scores.mae).tolist() == (scores.house == 2).tolist()


def test_an_appliance_that_cannot_be_scored_is_left_out_with_its_reason(project):
    for house, change in (
        (1, lambda t: t.drop(columns="washing_machine")),
        (2, lambda t: t.assign(washing_machine=0)),
    ):
        path = project.folder / DATA / f"{house}.csv"
        change(pd.read_csv(path)).to_csv(path, index=False)
    project.run(houses=[1, 2, 3], models=["constant", "co"])
    assert set(project.table("scores").house) == {3}
    page = (project.folder / "results/report.html").read_text()
    for reason in ("does not meter it", "never on", "Add at least 2 more houses"):
        assert reason in page


def test_no_house_is_lost_or_invented(project):
    data = project.folder / DATA
    sound = pd.read_csv(data / "1.csv")
    (data / "houses.csv").write_text("house,occupants\n3,1\n010,2\n011,3\n")
    sound.assign(aggregate=445).to_csv(data / "010.csv", index=False)
    sound[:2000].to_csv(data / "011.txt", index=False)
    (data / "12.xls").touch()
    values = yaml.safe_load((project.folder / "mine.yaml").read_text())
    values["studies"]["mine"] |= {"houses": "HOUSES", "models": ["co"]}
    text = yaml.safe_dump(values).replace("HOUSES", "[3, 010, 011]")
    (project.folder / "mine.yaml").write_text(text)

    assert "12.xls" in project.command("run", "--configfile", "mine.yaml")
    assert set(project.table("scores").house) == {3}
    reasons = project.table("left_out").set_index("house").reason
    assert "frozen" in reasons[10]
    assert "too short to score" in reasons[11]
    assert "12.xls" in (project.folder / "results/report.html").read_text()


def test_a_category_stays_one_where_the_studys_houses_have_numbers(project):
    rows = ["house,built", "1,1988", "2,1988", "3,2005", "4,old", "5,old", "6,new", "7,new"]
    (project.folder / DATA / "houses.csv").write_text("\n".join(rows))
    project.run(terms="all")
    assert project.table("steps").terms[0] == "built=2005"


def test_bad_config_or_data_stops_the_run_before_any_training(project):
    fits = project.fits()
    assert "mine.yaml: studies.mine: unknown key 'seed'" in project.run(seed=1, succeeds=False)
    assert "Did you mean 'nde'" in project.run(analysis={"response": "ned"}, succeeds=False)
    assert "run from 2014-06-01 to 2014-06-10" in project.run(start="2020-01-01", succeeds=False)
    with (project.folder / DATA / "3.csv").open("a") as file:
        file.write("2014-06-11 00:00:00,lots,0,0,0,0,0\n")
    last_lines = project.run(seeds=[5], succeeds=False).splitlines()[-8:]
    assert any("'lots' in column 'aggregate'" in line for line in last_lines)
    assert project.fits() == fits
    assert [path.name for path in project.folder.glob("results/*.html")] == ["report.earlier.html"]

    # What was asked for in the failed run is not forgotten once the data is mended.
    path = project.folder / DATA / "3.csv"
    path.write_text(path.read_text().replace("lots", "500"))
    assert project.would_run(seeds=[5])["train"] == project.training_jobs()["train"]


SWEEPS = {
    "kind": "requirements",
    "dataset": "homes",
    "appliances": ["washing_machine"],
    "periods": [60, 900],
    "block_s": 300,
    "repeats": 2,
    "models": ["logistic", "cnn1"],
    "training": {"blocks_per_state": 100},
}


def test_a_requirements_study_runs_on_a_slow_table_and_reruns_only_what_is_new(project):
    def run(*flags, **changes):
        return project.run(*flags, study=SWEEPS, **changes)

    path = project.folder / DATA / "3.csv"
    pd.read_csv(path).assign(washing_machine=0).to_csv(path, index=False)
    assert re.search(r"'mine' has up to \d+ fits: roughly \d+ s", run())
    scores, fits = project.table("scores"), project.fits()
    assert scores.auroc.isna().tolist() == (scores.house == 3).tolist()
    assert scores.query("period_s == 60").auroc.mean() > 0.7
    assert project.table("curves").simulated.all()
    page = (project.folder / "results/report.html").read_text()
    assert "in house 3: It is never on, so it has no AUROC" in page
    assert page.count("<img") == 5

    assert "Nothing to be done" in run()
    assert project.would_run(study=SWEEPS, analysis={"least_auroc": 0.9}) == {
        "summarise": 1,
        "report": 1,
    }
    run(periods=[60, 300, 900], appliances=["washing_machine", "dishwasher"], models=["logistic"])
    assert fits.items() < project.fits().items()
    assert len(project.fits()) - len(fits) <= 3 + 3 * 3 + 6
    again = project.table("scores").query("appliance == 'washing_machine' and period_s != 300")
    pd.testing.assert_series_equal(
        again.auroc, scores.query("model == 'logistic'").auroc, check_index=False
    )

    assert "finer than the recording" in run(periods=[10], succeeds=False)
    assert "run from 2014-06-01" in run(start="2020-01-01", succeeds=False)


def test_the_published_study_stands_beside_the_paper_and_refit_waits(project):
    assert "'refit' is waiting for its data" in project.run(run=["published", "refit", "enertalk"])
    page = (project.folder / "results/report.html").read_text()
    for text in ("“refit” is waiting", "“enertalk” is waiting", "base 2", "+74%", "+123%"):
        assert text in page


def test_only_training_imports_keras():
    modules = STAGES.values()
    check = f"import sys, nilm_effects.cli, {', '.join(modules)}; sys.exit('keras' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
