"""The `cnn1` house sweep against a plain loop of stock Keras, and the speed of the features.

.venv/bin/python benchmarks/sweep_speed.py [--appliance NAME] [--seed N] [--every N]

The homes are simulated. The loop builds, compiles and fits a model for each of the sweep's own
fits, on the same blocks, with the paper's sizes and epochs and Keras's defaults. It runs on
the back end that a short trial finds fastest. Both sides have one thread, and are timed by the CPU.
With `--every 5`, both run only every fifth fit, which is one for each number of houses.
"""

import argparse
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import sweeps
from sklearn.metrics import roc_auc_score

from nilm_effects.config.requirements import Requirements
from nilm_effects.models.training import backend
from nilm_effects.models.training.block_recipes import published
from nilm_effects.preprocessing.blocks.features import features
from nilm_effects.preprocessing.blocks.storage import Blocks, read_blocks
from nilm_effects.studies.requirements import training_runs

STOCK = {
    "JAX": {"KERAS_BACKEND": "jax"},
    "TensorFlow": {"KERAS_BACKEND": "tensorflow", "TF_ENABLE_ONEDNN_OPTS": "0"},
    "TensorFlow with oneDNN": {"KERAS_BACKEND": "tensorflow", "TF_ENABLE_ONEDNN_OPTS": "1"},
}


def stock_model(appliance: str) -> Any:
    import keras
    import stock

    sizes = published("cnn1", appliance)
    model = stock.cnn1(900, sizes["width_1"], sizes["filters_1"], sizes["pool_1"])
    model.compile("adam", "binary_crossentropy", jit_compile=keras.backend.backend() == "jax")
    return model


def try_stock(appliance: str) -> float:
    """The seconds of twenty steps, after compiling."""
    model, windows = stock_model(appliance), np.random.default_rng(0).normal(size=(640, 900, 2))
    model.fit(windows[:64], np.ones(64), verbose=0)
    began = time.process_time()
    model.fit(windows, np.ones(640), verbose=0)
    return time.process_time() - began


def plain_loop(study: Requirements, folders: list[Path], scratch: Path, every: int) -> pd.DataFrame:
    def inputs(blocks: Blocks) -> np.ndarray:
        scaled = (blocks.windows[blocks.rows] - blocks.metadata["means"]) / blocks.metadata[
            "deviations"
        ]
        return scaled.astype("float32")

    (appliance,), (rate,), rows = study.appliances, training_runs.rates_of(study), []
    sizes = published("cnn1", appliance)
    houses = {folder.name: read_blocks(folder, appliance, rate) for folder in folders}
    train = {name: b.balanced(study.training.blocks_per_state) for name, b in houses.items()}
    x, test_x = ({name: inputs(b) for name, b in part.items()} for part in (train, houses))
    planned = training_runs.plan_runs(study, "cnn1", dict.fromkeys(houses, True))
    for trial, uses in list(planned.items())[::every]:
        model = stock_model(appliance)
        views = np.concatenate([x[house] for house in trial.houses])
        on = np.concatenate([train[house].on for house in trial.houses])
        model.fit(views, on, epochs=sizes["epochs"], verbose=0)
        auroc = {
            house: roc_auc_score(houses[house].on, model.predict(test_x[house], 256, verbose=0))
            for house in {use.house for use in uses}
        }
        count = {"houses": len(trial.houses)}
        rows += [use._asdict() | count | {"auroc": auroc[use.house]} for use in uses]
    return pd.DataFrame(rows)


def ours(study: Requirements, folders: list[Path], scratch: Path, every: int) -> pd.DataFrame:
    return sweeps.swept(study, folders, scratch, threads=1, every=every)


def timed(sweep: Callable, environment: dict, *arguments: object) -> tuple[float, Any]:
    os.environ.update(environment)
    backend.start(threads=1)
    began = time.process_time()
    scores = sweep(*arguments)
    return time.process_time() - began, scores


def apart(*arguments: object) -> tuple[float, Any]:
    """`timed` in a new process, as a back end is chosen once."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(timed, *arguments).result()


def main(appliance: str, seed: int, every: int, scratch: Path) -> None:
    simulation = {"houses": 10, "days": 6, "rate_hz": 10, "seed": seed}
    keys = {"appliances": appliance, "samples_per_block": 900, "models": "cnn1"}
    study = sweeps.study_of(**keys, house_counts=[1, 2, 4, 8], repeats=1)
    folders = sweeps.cut({"format": "simulated", "simulation": simulation}, study, scratch)

    (rate,) = training_runs.rates_of(study)
    views = np.concatenate([read_blocks(folder, appliance, rate).windows for folder in folders])
    began = time.perf_counter()
    features(views, rate.per_block)
    print(f"Features: {len(views) / (time.perf_counter() - began):,.0f} blocks a second")

    fastest = min(STOCK, key=lambda name: apart(try_stock, STOCK[name], appliance)[1])
    for name, way in {
        "Ours": (ours, {"XDG_CACHE_HOME": str(scratch)}),  # so that it compiles afresh
        f"Stock, {fastest}": (plain_loop, STOCK[fastest]),
    }.items():
        seconds, scores = apart(*way, study, folders, scratch, every)
        auroc = scores.query("sweep == 'houses'").groupby("houses").auroc.mean()
        print(f"{name}: {seconds:.1f} s; AUROC by houses {auroc.round(3).to_dict()}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--appliance", default="washing_machine")
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--every", type=int, default=1)
    with TemporaryDirectory() as folder:
        main(**vars(parser.parse_args()), scratch=Path(folder))
