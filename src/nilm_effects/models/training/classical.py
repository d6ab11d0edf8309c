"""Trains logistic regression or a random forest on the features of blocks."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from threadpoolctl import threadpool_limits

from nilm_effects.models.training.block_recipes import BlockFit
from nilm_effects.preprocessing.blocks.storage import Blocks

# In the fast recipe, each tree grows on an eighth of the blocks, but on at least this many.
LEAST_BLOCKS_PER_TREE = 2000


def train(
    fit: BlockFit, houses: list[Blocks], threads: int, label: str, checkpoint: Path | None = None
) -> Callable[[Blocks], np.ndarray]:
    """Return a function that scores each block. A score above 0 means that it is on."""
    features = np.concatenate([blocks.read_features() for blocks in houses])
    on = np.concatenate([blocks.on for blocks in houses])
    if fit.model == "random_forest":
        forest = RandomForestClassifier(100, max_features=8, n_jobs=threads, random_state=fit.seed)
        if fit.training.recipe == "fast" and len(on) > LEAST_BLOCKS_PER_TREE:
            forest.set_params(max_samples=max(LEAST_BLOCKS_PER_TREE, len(on) // 8))
        forest.fit(features, on).set_params(n_jobs=1)  # threads would add the votes in any order
        return lambda blocks: forest.predict_proba(blocks.read_features())[:, 1] - 0.5

    # Counts and watts span orders of magnitude, so a linear model sees their logs, more or less.
    regression = LogisticRegression(solver="newton-cholesky")
    model = make_pipeline(FunctionTransformer(np.arcsinh), StandardScaler(), regression)
    with threadpool_limits(1):
        model.fit(features.astype("float64"), on)
    return lambda blocks: model.decision_function(blocks.read_features().astype("float64"))
