"""A requirements study run in this process, for the benchmarks and tests that need many."""

import json
from pathlib import Path

import pandas as pd

from nilm_effects.config.plugins import Plugin
from nilm_effects.config.requirements import Requirements
from nilm_effects.datasets.load import load
from nilm_effects.studies.plan import make_plan
from nilm_effects.studies.requirements import blocks, sweep
from nilm_effects.studies.requirements.summarise import COLUMNS
from nilm_effects.studies.requirements.training_runs import rates_of


def study_of(**keys: object) -> Requirements:
    return Requirements.model_validate({"kind": "requirements", "dataset": "homes"} | keys)


def cut(dataset: dict, study: Requirements, scratch: Path) -> list[Path]:
    """Each house's folder of blocks."""
    keys = study.model_dump(exclude={"models", "sweep_models"})  # which may name a plug-in
    values = {"run": "it", "datasets": {"homes": dataset}, "studies": {"it": keys}}
    plan, folders = make_plan(values, "the benchmark"), []
    source = plan.config.datasets["homes"]
    for name, house in plan.houses["homes"].items():
        readings = load(source, house, source.cleaning, scratch / "readings.arrow").path
        folders.append(scratch / name)
        chosen = study.appliances, study.thresholds_w, rates_of(study)
        blocks.run(
            study,
            source.cleaning,
            *chosen,
            study.drawn,
            bool(study.disaggregators),
            readings,
            folders[-1],
        )
    return folders


def swept(
    study: Requirements,
    folders: list[Path],
    scratch: Path,
    threads: int = 2,
    every: int = 1,
    **plugins: Plugin,
) -> pd.DataFrame:
    """The rows of `scores.csv`, from all fits or from one in `every`."""
    rows, path = [], scratch / "scores.json"
    for appliance in study.appliances:
        for model in study.models:
            sweep.run(
                study,
                appliance,
                model,
                0,
                every,
                threads,
                folders,
                scratch / "fits",
                path,
                plugins.get(model),
            )
            rows += json.loads(path.read_bytes())["scores"]
    return pd.DataFrame(rows, columns=COLUMNS)
