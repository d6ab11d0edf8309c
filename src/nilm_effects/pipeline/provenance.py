"""This stage writes `provenance.json` and `timings.csv`, which record how a study was made."""

import json
import os
import platform
from importlib.metadata import distributions
from pathlib import Path

import pandas as pd

from nilm_effects.config import Config
from nilm_effects.datasets.load import sha256
from nilm_effects.files import write_text
from nilm_effects.io.frames import write_csv
from nilm_effects.studies.code_hashes import hash_package
from nilm_effects.studies.interface import FinishedStudy
from nilm_effects.studies.plan import KINDS

LIBRARIES = (
    "nilm-effects snakemake keras tensorflow jax numpy pandas pyarrow scipy statsmodels "
    "scikit-learn bayesian-optimization"
).split()
RESULTS_VERSION = 1  # of the tables in a study's folder
TIMINGS = ["stage", "job", "model", "seed", "seconds", "peak_mb"]


def run(config: Config, times: list[Path], provenance: Path, timings: Path) -> None:
    """Write the records of the one study in `config`. `times` are its jobs' timing files."""
    ((name, study),) = config.studies.items()
    finished = FinishedStudy(name, config, provenance.parent)
    tables, houses, fits = KINDS[study.kind].read_sources(finished)
    rows = [{"job": _job(path)} | json.loads(path.read_bytes()) for path in times]
    for fit in (fit for fit in fits if "seconds" in fit):
        job = "house {house}, {appliance} at {period_s:g} s".format(**fit)
        if "factor" in fit:
            job += ", {factor} {level}".format(**fit)
        rows.append(fit | {"stage": "fit", "job": job})

    installed = {
        package.name.lower().replace("_", "-"): package.version for package in distributions()
    }
    record = {
        "version": RESULTS_VERSION,
        "simulated": any(metadata["simulated"] for metadata in houses),
        "config": config.model_dump(mode="json", exclude={"gpus"}),
        "versions": {"python": platform.python_version()}
        | {name: installed.get(name) for name in LIBRARIES},
        "code": hash_package(),
        "data_sha256": {path.name: sha256(path) for path in tables}
        | {file: digest for metadata in houses for file, digest in metadata["sha256"].items()},
        "hardware": {
            "system": platform.platform(),
            "cpu": platform.machine(),
            "cores": os.cpu_count(),
        },
        "fits": [{k: v for k, v in fit.items() if k not in ("seconds", "column")} for fit in fits],
    }
    write_text(provenance, json.dumps(record, indent=2) + "\n")
    write_csv(pd.DataFrame(rows, columns=TIMINGS), timings)


def _job(path: Path) -> str:
    """Return a job's name, which is the folder of its files."""
    return path.parent.relative_to("results").as_posix()
