"""Train every network on the GPU and on the CPU, and time a whole study on one GPU.

    .venv/bin/python benchmarks/gpu.py [--data data/refit_30s] [--jobs 4 8 16]

It prints two Markdown tables. In the first, each network learns the washing machine at 60 s, from
the house in `--data` or else from a simulated one. It is trained twice on the GPU, to show whether
the result repeats. The second table times a study of simulated houses with the `refit` study's six
cases and four models, once for each number of `--jobs` that share the card. Each study starts in an
empty folder.

The script fails if a network's MAE on the GPU is over `--tolerance` times its MAE on the CPU.
On a machine without a GPU, everything runs on the CPU and the tables say so.
"""

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import yaml
from s2p_speed import simulated_house

from nilm_effects import api
from nilm_effects.config.households import Split, Training
from nilm_effects.files import SHIPPED
from nilm_effects.models.training import backend
from nilm_effects.models.training.recipes import Fit
from nilm_effects.preprocessing.split import split
from nilm_effects.registry.models import NETWORKS

WITHOUT_GPU = {"CUDA_VISIBLE_DEVICES": "", "JAX_PLATFORMS": "cpu"}
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # as in a training job


def train_here(model: str, options: argparse.Namespace) -> dict:
    """Train one network in this process, and return its hardware, seconds and test MAE in watts."""
    if options.data:
        parts = split(api.load_house(options.data, 60).series, "washing_machine", Split(), 20)
    else:
        parts = simulated_house(options.days)
    truth_w = parts.test.appliance_w
    parts = parts.with_columns(None) if model == "fcn" else parts
    training = Training(epochs=options.epochs)
    hardware = backend.start(threads=1)
    fit = Fit(model, 0, training, 60, 20)
    trainer = import_module(fit.network.trainer)
    began = time.perf_counter()
    predict, _ = trainer.train(fit, parts.train, parts.validation, model)
    predicted_w = predict(parts.test.bins, parts.test.aggregate_w)[:, 0]
    return hardware | {
        "seconds": time.perf_counter() - began,
        "mae": float(np.nanmean(np.abs(predicted_w - truth_w))),
        "digest": hashlib.sha256(predicted_w.tobytes()).hexdigest(),
    }


def train_in_new_process(model: str, environment: dict[str, str]) -> dict:
    command = [sys.executable, __file__, *sys.argv[1:], "--train", model]
    printed = subprocess.check_output(command, env=os.environ | ONE_THREAD | environment)
    result = json.loads(printed.splitlines()[-1])
    print(model, result, file=sys.stderr, flush=True)
    return result


def compare_networks(models: list[str], tolerance: float) -> list[str]:
    """Print the first table, and return the networks whose MAE is too high on the GPU."""
    with ThreadPoolExecutor(max((os.cpu_count() or 1) // 2, 1)) as pool:
        on_cpu = [pool.submit(train_in_new_process, m, WITHOUT_GPU) for m in models]
        on_gpu = [[train_in_new_process(m, {}) for _ in range(2)] for m in models]
    device, worse = on_gpu[0][0]["device"].upper(), []
    print(
        f"| Network | {device}, first fit | {device}, second fit | One CPU core "
        f"| MAE, {device} | MAE, CPU | Both fits identical |\n|---|--:|--:|--:|--:|--:|---|"
    )
    for model, (first, second), future in zip(models, on_gpu, on_cpu, strict=True):
        cpu = future.result()
        print(
            f"| `{model}` | {first['seconds']:.0f} s | {second['seconds']:.0f} s "
            f"| {cpu['seconds']:.0f} s | {first['mae']:.2f} W | {cpu['mae']:.2f} W "
            f"| {'yes' if first['digest'] == second['digest'] else 'no'} |"
        )
        if not first["mae"] <= tolerance * cpu["mae"]:
            worse.append(model)
    print(flush=True)
    return worse


def time_studies(options: argparse.Namespace) -> None:
    """Print the second table."""
    refit = yaml.safe_load((SHIPPED / "config/config.yaml").read_text())["studies"]["refit"]
    simulation = {"houses": options.houses, "days": options.days, "period_s": 30}
    study = {
        "kind": "households",
        "dataset": "timed",
        "cases": [
            case | {"periods": case["periods"][: options.periods]}
            for case in refit["cases"][: options.appliances]
        ],
        "models": options.models or refit["models"],
        "training": {"epochs": options.epochs},
    }
    config = {
        "run": ["timed"],
        "gpus": True,
        "datasets": {"timed": {"format": "simulated", "simulation": simulation}},
        "studies": {"timed": study},
    }
    print("| Simulated houses | Jobs at once | Device | Scores | Whole study | Median fit |")
    print("|--:|--:|---|--:|--:|--:|")
    for jobs in options.jobs:
        with TemporaryDirectory() as name:
            Path(name, "nilm-effects.yaml").write_text(yaml.safe_dump(config))
            command = [sys.executable, "-m", "nilm_effects", "run", "--resources", f"gpu={jobs}"]
            began = time.perf_counter()
            subprocess.run(command, cwd=name, check=True, stdout=sys.stderr)
            seconds = time.perf_counter() - began
            fits = json.loads(Path(name, "results/timed/provenance.json").read_text())["fits"]
            timings = pd.read_csv(Path(name, "results/timed/timings.csv"))
        by_stage = timings.groupby(["stage", "model"], dropna=False).seconds
        print(by_stage.agg(["count", "min", "median", "max"]), file=sys.stderr)
        devices = ", ".join(sorted({fit["device"].upper() for fit in fits}))
        median_s = timings.seconds[timings.stage == "fit"].median()
        print(
            f"| {options.houses} | {jobs} | {devices} | {len(fits)} | {seconds:.0f} s "
            f"| {median_s:.0f} s |",
            flush=True,
        )


def describe_machine() -> str:
    card = "No NVIDIA GPU"
    if shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
        found = subprocess.run(query, capture_output=True, text=True)
        card = found.stdout.splitlines()[0] if found.returncode == 0 else card
    return f"{card}, {os.cpu_count()} CPU cores"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["networks", "study"])
    parser.add_argument("--data", type=Path, help="one real house, for the first table")
    parser.add_argument("--models", nargs="+", choices=list(NETWORKS))
    parser.add_argument("--jobs", nargs="+", type=int, default=[4, 8, 16])
    parser.add_argument("--houses", type=int, default=11)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--appliances", type=int, default=3)
    parser.add_argument("--periods", type=int, default=2, help="of each appliance")
    parser.add_argument("--tolerance", type=float, default=1.25)
    parser.add_argument("--epochs", type=float, help="to train for less than the recipe's length")
    parser.add_argument("--train", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.train:
        print(json.dumps(train_here(options.train, options)))
        return
    print(describe_machine(), end="\n\n", flush=True)
    worse = []
    if options.only != "study":
        worse = compare_networks(options.models or list(NETWORKS), options.tolerance)
    if options.only != "networks":
        time_studies(options)
    if worse:
        sys.exit(f"The MAE is over {options.tolerance:g} times the CPU's for: {', '.join(worse)}")


if __name__ == "__main__":
    main()
