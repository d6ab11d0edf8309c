"""The `cnn1` house sweep against a plain loop of stock Keras, and the speed of the features.

.venv/bin/python benchmarks/sweep_speed.py [--appliance NAME] [--seed N]

The homes are simulated. The loop builds, compiles and fits a model for each of the sweep's own fits,
on the same blocks, with the paper's sizes and epochs and Keras's defaults.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import sweeps
from sklearn.metrics import roc_auc_score

from nilm_effects.config import Requirements
from nilm_effects.models import backend
from nilm_effects.models.block_recipes import published
from nilm_effects.signals.blocks import Blocks, read_blocks
from nilm_effects.signals.features import features
from nilm_effects.studies import trials


def plain_loop(study: Requirements, houses: dict[str, Blocks]) -> pd.DataFrame:
    import stock

    def inputs(blocks: Blocks) -> np.ndarray:
        scaled = (blocks.views[blocks.rows] - blocks.about["means"]) / blocks.about["spreads"]
        return scaled.astype("float32")

    sizes, rows = published("cnn1", study.appliances[0]), []
    train = {name: b.balanced(study.training.blocks_per_state) for name, b in houses.items()}
    x, test_x = ({name: inputs(b) for name, b in part.items()} for part in (train, houses))
    for trial, uses in trials.trials(study, "cnn1", dict.fromkeys(houses, True)).items():
        model = stock.cnn1(900, sizes["width_1"], sizes["filters_1"], sizes["pool_1"])
        model.compile("adam", "binary_crossentropy", jit_compile=False)
        on = np.concatenate([train[house].on for house in trial.houses])
        model.fit(
            np.concatenate([x[h] for h in trial.houses]), on, epochs=sizes["epochs"], verbose=0
        )
        auroc = {
            house: roc_auc_score(houses[house].on, model.predict(test_x[house], 256, verbose=0))
            for house in {use.house for use in uses}
        }
        rows += [
            use._asdict() | {"houses": len(trial.houses), "auroc": auroc[use.house]} for use in uses
        ]
    return pd.DataFrame(rows)


def main(appliance: str, seed: int, scratch: Path) -> None:
    simulation = {"houses": 10, "days": 6, "rate_hz": 10, "seed": seed}
    study = sweeps.study_of(
        appliances=appliance,
        samples_per_block=900,
        house_counts=[1, 2, 4, 8],
        repeats=2,
        models="cnn1",
    )
    folders = sweeps.cut({"format": "simulated", "simulation": simulation}, study, scratch)
    (rate,) = trials.rates_of(study)
    houses = {folder.name: read_blocks(folder, appliance, rate) for folder in folders}

    views = np.concatenate([blocks.views for blocks in houses.values()])
    began = time.perf_counter()
    features(views, rate.per_block)
    print(f"Features: {len(views) / (time.perf_counter() - began):,.0f} blocks a second\n")

    backend.start(threads=2)
    for name, run in {
        "ours": lambda: sweeps.swept(study, folders, scratch),
        "stock": lambda: plain_loop(study, houses),
    }.items():
        began = time.perf_counter()
        auroc = run().query("sweep == 'houses'").groupby("houses").auroc.mean()
        print(f"{name}: {time.perf_counter() - began:.1f} s; AUROC {auroc.round(3).to_dict()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--appliance", default="washing_machine")
    parser.add_argument("--seed", type=int, default=7)
    with TemporaryDirectory() as folder:
        main(**vars(parser.parse_args()), scratch=Path(folder))
