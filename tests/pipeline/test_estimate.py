"""The printed estimate of a run's time, and the record of the machine's speed behind it."""

import json
import re
from pathlib import Path

import pytest
from projects import Project

from nilm_effects.pipeline.speeds import FILE_VARIABLE, Speeds, Work

UNITS_S = {"s": 1, "min": 60, "h": 3600}


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv(FILE_VARIABLE, str(tmp_path / "speeds.json"))
    return tmp_path / "speeds.json"


def test_a_kind_has_its_own_speed_once_timed_and_until_then_the_machines(path):
    first, second, third = (Work(10, (name, "cpu")) for name in ("first", "second", "third"))
    plugin = Work(10, ("plugin",), ("cpu",))
    Speeds().record([(first, 20), (second, 40)])
    assert [Speeds().expected_s(work) for work in (first, third, plugin)] == [20, 30, 30]
    Speeds().record([(plugin, 5000)])
    assert [Speeds().expected_s(work) for work in (third, plugin)] == [30, 5000]


@pytest.mark.parametrize("text", ["{", "[]", '{"cpu": [1, 0]}', '{"cpu": [NaN, 1]}'])
def test_a_damaged_record_is_ignored(path, text):
    path.write_text(text)
    assert Speeds().expected_s(Work(10, ("cpu",))) == 10


def test_the_estimate_follows_the_cores_the_gpu_and_the_record(tmp_path, path):
    def estimate_s(*flags):
        said = project.run("--dry-run", *flags, models=["s2p"], training={}, seeds=list(range(40)))
        number, unit = re.search(r"roughly ([\d.]+) (\w+) on", said).groups()
        return float(number) * UNITS_S[unit]

    project = Project(tmp_path)
    alone_s = estimate_s("--cores", "1")
    assert estimate_s("--cores", "4") == pytest.approx(alone_s / 4, rel=0.1)
    path.write_text(json.dumps({"gpu": [1, 2]}))
    on_gpu_s = estimate_s("--cores", "8", "--resources", "gpu=2", "--config", "gpus=True")
    assert on_gpu_s == pytest.approx(alone_s / 4, rel=0.1)


def test_a_run_times_its_plugin_but_not_a_fit_from_the_cache(tmp_path, path):
    def run(*flags):
        plugins = {"mean": {"nilmtk": "my_models.Mean"}}
        target = "results/mine/scores.csv"
        return project.run(target, *flags, plugins=plugins, models=["mean"], houses=[1])

    def training_speeds():
        totals = json.loads(Path(path).read_text())
        return {kind: totals[kind] for kind in totals if kind.startswith("train")}

    project = Project(tmp_path)
    assert "mean counts as a small network" in run()
    timed = training_speeds()
    assert timed
    said = run("--forcerun", "train")
    assert "roughly" in said
    assert "small network" not in said
    assert training_speeds() == timed
