"""Runs an experiment's stages in this process, with the settings that the workflow gives them.

It writes `results/` in the working folder, and saves the start-up of Snakemake and of each job.
"""

import json
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
from pydantic import validate_call

from nilm_effects.io.frames import read_csv
from nilm_effects.pipeline.job_settings import SERIES, JobSettings
from nilm_effects.pipeline.stages import STAGES
from nilm_effects.studies.plan import make_plan

FOLDER, STORE = Path("results/mine"), Path("results/_cache/fits")


def run_experiment(datasets: dict, factors: dict | None = None, **study) -> dict[str, pd.DataFrame]:
    """Return an experiment's tables. By default it trains `co` on the data set `homes`."""
    study = {"kind": "experiment", "dataset": "homes", "models": ["co"]} | study
    config = {"datasets": datasets, "factors": factors or {}, "studies": {"mine": study}}
    plan = make_plan(config | {"run": ["mine"]}, "the config")
    job_settings = JobSettings(plan)

    def run(stage: str, wildcards: dict | None = None, **paths: object) -> None:
        given = SimpleNamespace(study="mine", **wildcards or {})
        settings = json.loads(getattr(job_settings, stage)(given))
        del settings["rerun_on"]
        validate_call(import_module(STAGES[stage]).run)(**settings, **paths)

    for key in plan.series("mine"):
        wildcards = {"dataset": key.dataset, "house": key.house, "period": f"{key.period_s:g}"}
        series = Path(SERIES.format(**wildcards))
        if not (readings := series.parents[1] / "readings.arrow").exists():
            run("load", wildcards, readings=readings)
        if not series.exists():
            run("resample", wildcards, readings=readings, series=series)
    folders = list(map(Path, job_settings.paths(f"{FOLDER}/jobs/train/{{model}}/{{key}}", "mine")))
    for folder in folders:
        run("train", {"key": folder.name}, threads=1, store=STORE, folder=folder)
    predictions, scores = FOLDER / "predictions", FOLDER / "scores.csv"
    run("collect_predictions", folders=folders, predictions=predictions, models=FOLDER / "models")
    if study["kind"] != "experiment":
        return {}
    paths = {"predictions": predictions, "scores": scores}
    series_paths = job_settings.scored_series("mine")
    run("score_levels", **paths, series=series_paths, left_out=FOLDER / "left_out.csv")
    run("contrast", **paths)
    return {path.stem: read_csv(path) for path in FOLDER.glob("*.csv")}
