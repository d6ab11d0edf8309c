"""Compare `fcn` in unseen houses with `fcn` at an earlier commit, on the same folds.

    .venv/bin/python benchmarks/unseen_houses.py data/pecan [--seeds 0 1 2] [--steps-pct 100]

Each house is tested once, by a model that was trained on the other four of five folds. Today's
model is also fine-tuned on each test house's first three days. Every MAE leaves those days out.
With `--training-houses 4`, both versions are trained on only that many houses of each fold.
"""

import argparse
import os
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from against_release import CHECKOUT, unpack

FOLDS, PERIOD_S = 5, 60
LABELLED_ROWS = 3 * 86_400 // PERIOD_S
FULL_TRAINING = 5000 * 16 * 256  # samples


def make_tasks(options: argparse.Namespace) -> list[dict]:
    """Return each fit's rows as plain arrays, which both versions can read."""
    from nilm_effects import api
    from nilm_effects.config.households import Split
    from nilm_effects.names import natural
    from nilm_effects.preprocessing.split import pool_houses, take_test_rows

    def arrays(rows) -> tuple:
        return rows.bins, rows.aggregate_w, rows.appliance_w[:, None]

    names = sorted((path.stem for path in options.data.glob("*.parquet")), key=natural)
    houses = {name: api.load_house(options.data, PERIOD_S, house=name).series for name in names}
    plan, tasks = Split(split="unseen_house"), []
    for fold in range(FOLDS):
        tested = names[fold::FOLDS]
        others = np.random.default_rng(fold).permutation([n for n in names if n not in tested])
        training = ((houses[name], options.appliance, 50) for name in others)
        parts = pool_houses(training, plan, count=options.training_houses)
        task = {
            "parts": [arrays(parts.train), arrays(parts.validation)],
            "tests": {
                name: arrays(take_test_rows(houses[name], options.appliance, plan, 50))
                for name in tested
            },
            "epochs": FULL_TRAINING * options.steps_pct / 100 / parts.train.known.sum(),
        }
        tasks += [task | {"seed": seed} for seed in options.seeds]
    return tasks


def train_here(version: str, tasks: list[dict], fine_tunes: bool) -> list[dict]:
    """Train and score in this process, which has that version of the package on its path."""
    if version == "before":
        from nilm_effects.models import backend

        backend.start(1)
        from nilm_effects.models.recipes import Fit
        from nilm_effects.models.sequences import train
        from nilm_effects.signals.rows import Rows

        from nilm_effects.config import Training

        purpose = {}
    else:
        from nilm_effects.models.training import backend

        backend.start(1)
        from nilm_effects.config.households import Training
        from nilm_effects.models.training.adaptation import adapt
        from nilm_effects.models.training.recipes import Fit
        from nilm_effects.models.training.sequence_trainer import train
        from nilm_effects.preprocessing.rows import Rows

        purpose = {"is_for_unseen_houses": True}

    scores = []
    for task in tasks:
        fit = Fit("fcn", task["seed"], Training(epochs=task["epochs"]), PERIOD_S, **purpose)
        began = time.process_time()
        model, _ = train(fit, *(Rows(*part) for part in task["parts"]), version)
        row = {"seed": fit.seed, "fit_cpu_s": time.process_time() - began}
        for house, arrays in task["tests"].items():
            rows, models = Rows(*arrays), {version: model}
            if fine_tunes and version == "after":
                models["fine-tuned"] = adapt(model, fit, rows[:LABELLED_ROWS], house)[0]
            for name, predict in models.items():
                errors_w = predict(rows.bins, rows.aggregate_w) - rows.appliance_w
                mae = float(np.nanmean(np.abs(errors_w[LABELLED_ROWS:])))
                scores.append(row | {"version": name, "house": house, "mae": mae})
                print(scores[-1], file=sys.stderr, flush=True)
    return scores


def train_in_new_process(source: Path, *arguments: object) -> list[dict]:
    command, environment = [sys.executable, __file__, "--train"], {"PYTHONPATH": str(source)}
    environment["PYTHONPATH"] += os.pathsep + os.environ.get("PYTHONPATH", "")
    environment["OMP_NUM_THREADS"] = "1"
    given = pickle.dumps(arguments)
    return pickle.loads(subprocess.check_output(command, input=given, env=os.environ | environment))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with a Parquet file for each house")
    parser.add_argument("--appliance", default="fridge")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--steps-pct", type=float, default=100)
    parser.add_argument("--training-houses", type=int)
    parser.add_argument("--no-fine-tuning", action="store_true")
    parser.add_argument("--jobs", type=int, default=1, help="processes for each version")
    parser.add_argument("--before", type=Path, help="a copy of commit bb3e9ad, if Git has none")
    options = parser.parse_args()
    tasks = make_tasks(options)
    with TemporaryDirectory() as folder, ThreadPoolExecutor(2 * options.jobs) as pool:
        checkouts = {"before": options.before or unpack("bb3e9ad", Path(folder)), "after": CHECKOUT}
        futures = [
            pool.submit(
                train_in_new_process,
                checkout / "src",
                version,
                tasks[job :: options.jobs],
                not options.no_fine_tuning,
            )
            for version, checkout in checkouts.items()
            for job in range(options.jobs)
        ]
        scores = pd.DataFrame([row for future in futures for row in future.result()])
    by_house = scores.pivot_table("mae", "house", "version")
    print(by_house.round(1), end="\n\n")
    means = scores.groupby("version")[["mae", "fit_cpu_s"]].mean()
    better = by_house.lt(by_house.before, axis=0).sum()
    print(means.assign(ratio=means.mae / means.mae["before"], houses_better=better).round(2))


if __name__ == "__main__":
    if sys.argv[1:] == ["--train"]:
        sys.stdout.buffer.write(pickle.dumps(train_here(*pickle.load(sys.stdin.buffer))))
    else:
        main()
