"""The sizes and the training recipes of the block models. See `docs/requirements.md`."""

from math import ceil
from typing import NamedTuple

from nilm_effects.config.requirements import BlockTraining
from nilm_effects.models.training.recipes import Recipe

Settings = dict[str, int]

# The paper's Table 5: the epochs, then each layer's width, filters and pool at 900 samples.
RANGES = {
    "cnn1": [(1, 10), (2, 50), (5, 30), (2, 50)],
    "cnn2": [(1, 10), (2, 12), (5, 30), (2, 20), (2, 12), (5, 40), (2, 20)],
    "cnn3": [
        (1, 10),
        (2, 12),
        (5, 30),
        (2, 20),
        (2, 12),
        (5, 40),
        (2, 20),
        (2, 12),
        (5, 40),
        (2, 2),
    ],
}
OPTIMA = {
    "television": [(4, 2, 30, 19), (5, 2, 5, 19, 2, 40, 10), (1, 2, 24, 7, 9, 5, 20, 2, 5, 2)],
    "washing_machine": [
        (7, 27, 21, 42),
        (9, 10, 7, 19, 8, 36, 12),
        (10, 12, 30, 11, 10, 24, 4, 9, 14, 2),
    ],
    "rice_cooker": [(8, 35, 5, 38), (10, 12, 5, 20, 4, 5, 2), (10, 10, 13, 3, 8, 27, 10, 6, 40, 2)],
}
KEYS = ["epochs", *(f"{size}_{n}" for n in (1, 2, 3) for size in ("width", "filters", "pool"))]
EPOCHS = 10  # of the networks that the paper gives none for
BATCH = 64
FAST_SAMPLES = 120  # the most steps that the fast recipe's `lstm` works through


class BlockFit(NamedTuple):
    model: str
    seed: int
    training: BlockTraining
    settings: Settings  # a CNN's; empty for the others


def published(model: str, appliance: str) -> Settings:
    """Return the paper's settings. An appliance that it lacks gets the washing machine's."""
    if model not in RANGES:
        return {}
    optima = OPTIMA.get(appliance.rstrip("_0123456789"), OPTIMA["washing_machine"])
    return dict(zip(KEYS, optima[list(RANGES).index(model)], strict=False))


def recipe_for(fit: BlockFit, houses: int) -> Recipe:
    training, per_house = fit.training, 2 * fit.training.blocks_per_state
    epochs = fit.settings.get("epochs", EPOCHS)
    if training.epochs or training.recipe == "paper":
        blocks = ceil((training.epochs or epochs) * per_house * houses)
    else:
        blocks = ceil(max(100 * BATCH, epochs * per_house * (houses / 2) ** 0.5))
    if training.recipe == "paper":
        return Recipe("paper", blocks, BATCH, 1, 1, 0.0001 if fit.model == "sgn" else 0.001)
    return Recipe("fast", blocks, BATCH, 1, 1, 0.001 if fit.model == "sgn" else 0.01)
