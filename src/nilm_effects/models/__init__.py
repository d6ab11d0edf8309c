"""The models and their training. Importing these tables does not import Keras."""

from typing import Literal, NamedTuple


class Network(NamedTuple):
    """What the training loop must know of a network; its layers are in the module of its name."""

    predicts_centre: bool  # or else the whole window
    overlaps: bool  # whether windows overlap at test time
    least_window: int


NETWORKS = {
    "dae": Network(predicts_centre=False, overlaps=False, least_window=3),
    "s2p": Network(predicts_centre=True, overlaps=True, least_window=31),
    "s2s": Network(predicts_centre=False, overlaps=True, least_window=77),
}


class BlockModel(NamedTuple):
    """A model of a requirements study."""

    module: str  # here; a network has `layers` in it
    sees: Literal["features", "standardised", "scaled"]  # per house, or by the training houses
    metric: Literal["auroc", "mae_wh"] = "auroc"

    @property
    def modules(self) -> list[str]:
        """All that its fits run. The first has `train`."""
        return [self.module] if self.sees == "features" else ["block_training", self.module]


BLOCK_MODELS = {
    "logistic": BlockModel("classical", "features"),
    "random_forest": BlockModel("classical", "features"),
    "lenet": BlockModel("lenet", "standardised"),
    "lstm": BlockModel("lstm", "standardised"),
    "cnn1": BlockModel("cnn", "standardised"),
    "cnn2": BlockModel("cnn", "standardised"),
    "cnn3": BlockModel("cnn", "standardised"),
    "sgn": BlockModel("sgn", "scaled", "mae_wh"),
}
