"""Times a fit of each model of blocks, for the table in `registry/models.py`.

.venv/bin/python benchmarks/fit_costs.py

Then prints what that table projects for the shipped ENERTALK studies. The homes are simulated.
"""

import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import sweeps
import yaml

from nilm_effects.config import Config
from nilm_effects.config.requirements import BlockTraining
from nilm_effects.files import SHIPPED
from nilm_effects.models.training import backend
from nilm_effects.models.training.block_recipes import BlockFit, published
from nilm_effects.preprocessing.blocks.storage import Blocks, read_blocks
from nilm_effects.registry.models import BLOCK_MODELS
from nilm_effects.studies import cost
from nilm_effects.studies.requirements import training_runs

METERED_IN = {"television": 17, "washing_machine": 12, "rice_cooker": 13}  # ENERTALK's houses


def block_us(model: str, recipe: str, houses: list[Blocks]) -> float:
    """From two fits of different lengths, so that starting up cancels out."""
    kind = BLOCK_MODELS[model]
    train = import_module(kind.modules[0]).train
    heavy = model == "sgn" or (model, recipe) == ("lstm", "paper")
    sizes, seconds = [16, 2000 if kind.sees == "features" else 64 if heavy else 400], []
    for per_state in sizes:
        training = BlockTraining(recipe=recipe, epochs=1, blocks_per_state=per_state)
        fit = BlockFit(model, 0, training, published(model, "washing_machine"))
        drawn = [blocks.balanced(per_state) for blocks in houses]
        train(fit._replace(seed=1), drawn, 1, model)  # compiles
        began = time.process_time()
        train(fit, drawn, 1, model)
        seconds.append(time.process_time() - began)
    return 1e6 * (seconds[1] - seconds[0]) / (2 * len(houses) * (sizes[1] - sizes[0]))


def main(scratch: Path) -> None:
    backend.start(threads=1)
    study = sweeps.study_of(appliances="washing_machine", samples_per_block=[99, 900])
    dataset = {"format": "simulated", "simulation": {"houses": 4, "days": 3, "rate_hz": 10}}
    folders = sweeps.cut(dataset, study, scratch)
    by_rate = [
        [read_blocks(f, "washing_machine", rate) for f in folders]
        for rate in training_runs.rates_of(study)
    ]
    print("Microseconds to train on a block of 99 samples, and of 900:")
    for recipe in ("fast", "paper"):
        for model in BLOCK_MODELS:
            print(
                recipe,
                model,
                np.round([block_us(model, recipe, h) for h in by_rate[::-1]]),
                flush=True,
            )


def projected() -> None:
    config = Config.model_validate(yaml.safe_load((SHIPPED / "config/config.yaml").read_text()))
    for name in ("enertalk", "enertalk_paper"):
        study = config.studies[name]
        for model in study.models:
            costs = [
                cost.of_sweep(study, a, model, list(map(str, range(n))))
                for a, n in METERED_IN.items()
            ]
            fits, seconds = np.sum(costs, axis=0)
            print(f"{name}, {model}: {fits:.0f} fits, {seconds / 3600:.1f} h")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
    projected()
