"""The tables of models: all that the rest of the code knows about each. They do not need Keras."""

from typing import Literal, NamedTuple

NETWORKS_PACKAGE, TRAINING_PACKAGE = "nilm_effects.models.networks", "nilm_effects.models.training"
ADAM_RATE = 0.002  # the peak learning rate of the fast recipe, for a network that Adam trains


class Profile(NamedTuple):
    """A model's name and cost. They appear in reports and estimates, and never affect a fit."""

    full_name: str
    # The microseconds of one core to train on a window, or on a block of 99 and of 900 samples.
    # `benchmarks/backends.py` and `benchmarks/fit_costs.py` measure them.
    fast_recipe_us: tuple[float, ...]
    paper_recipe_us: tuple[float, ...] = ()  # under the paper's recipe, where that differs
    extra_mb: int = 0  # the memory that it needs beyond what a small network does

    def microseconds(self, recipe: str) -> tuple[float, ...]:
        return (
            self.paper_recipe_us
            if recipe == "paper" and self.paper_recipe_us
            else self.fast_recipe_us
        )


class Network(NamedTuple):
    """A model of a households study. Its layers are in the module of the same name."""

    profile: Profile
    # A sequence model has no windows. A baseline predicts each row by itself, and has no layers.
    predicts: Literal["centre", "last", "window", "sequence", "row"]
    steps: int  # of the fast recipe
    least_window: int = 3
    run: int = 1  # the number of neighbouring windows in one pass through its layers
    overlaps: bool = True  # whether windows overlap at test time
    gated: bool = False  # whether it gives the log-odds of being on, and then the power
    # More settings of the fast recipe.
    batch: int = 64  # runs in a step
    learning_rate: float = ADAM_RATE
    optimiser: Literal["adam", "muon"] = "adam"
    weight_decay: float = 0  # of Muon
    rank: int = 0  # it is trained without dropout, and its widest layer as two factors of this rank
    stride: int = 1  # between the overlapping windows that are averaged

    @property
    def takes_sequences(self) -> bool:
        """Whether it has its own recipe, and learns several appliances of a house together."""
        return self.predicts == "sequence"

    @property
    def is_baseline(self) -> bool:
        """Whether it is fitted and applied without Keras."""
        return self.predicts == "row"

    @property
    def trainer(self) -> str:
        """The module that trains and restores it."""
        if self.is_baseline:
            return f"{TRAINING_PACKAGE}.baseline_trainer"
        return f"{TRAINING_PACKAGE}.{'sequence' if self.takes_sequences else 'window'}_trainer"


class BlockModel(NamedTuple):
    """A model of a requirements study."""

    profile: Profile
    module: str  # for a network, the one that has its `block_layers`
    # Its input is a block's window, standardised in each house or scaled by the training houses,
    # or the window's features. A disaggregator sees the series around the block.
    sees: Literal["standardised", "scaled", "features", "series"] = "standardised"
    metrics: tuple[Literal["auroc", "mae_wh"], ...] = ("auroc",)  # it has an output for each

    @property
    def modules(self) -> list[str]:
        """The modules that its fits run. The first has the function `train`."""
        if self.sees == "features":
            return [f"{TRAINING_PACKAGE}.{self.module}"]
        return [f"{TRAINING_PACKAGE}.block_trainer", f"{NETWORKS_PACKAGE}.{self.module}"]


# With the default window, a run of 59 or 63 windows gives a Fourier transform of 128 positions.
NETWORKS = {
    "dae": Network(
        Profile("denoising autoencoder", (40,), (60,)),
        "window",
        6000,
        overlaps=False,
        batch=128,
        learning_rate=0.0025,
        rank=104,  # its first layer is linear, so a rank just above the window loses nothing
    ),
    "s2p": Network(
        Profile("sequence-to-point network", (15,), (700,)),
        "centre",
        800,
        least_window=31,
        run=59,
        batch=16,
        learning_rate=0.006,
        optimiser="muon",
        weight_decay=0.1,
        rank=32,
    ),
    "s2s": Network(
        Profile("sequence-to-sequence network", (120,), (110,)),
        "window",
        2500,
        least_window=77,
        learning_rate=0.006,
        optimiser="muon",
        weight_decay=0.1,
        rank=48,
        stride=9,
    ),
    "fcn": Network(
        Profile("fully convolutional network", (5,), extra_mb=800),
        "sequence",
        5000,
        learning_rate=0.01,
        optimiser="muon",
        weight_decay=0.05,
    ),
    "sgn": Network(
        Profile("subtask gated network", (30,), (1400,), extra_mb=1500),
        "centre",
        800,
        least_window=35,
        run=63,
        gated=True,
        batch=16,
        learning_rate=0.006,
        optimiser="muon",
        weight_decay=0.1,
        rank=32,
    ),
    "window_gru": Network(
        Profile("network of gated recurrent units", (2400,), (3000,), extra_mb=1500), "last", 1500
    ),
}
BASELINES = {
    "constant": Network(Profile("constant baseline", (0,)), "row", 0),
    "co": Network(Profile("combinatorial optimisation baseline", (0,)), "row", 0),
}
MODELS = NETWORKS | BASELINES
PLUGGED_IN = Network(Profile("", (80,), (110,)), "window", 8000)  # until its output has been seen
# A sequence model learns together those of these that a house meters, and other appliances alone.
LEARNT_TOGETHER = "dishwasher kettle microwave tumble_dryer washer_dryer washing_machine".split()

BLOCK_MODELS = {
    "logistic": BlockModel(Profile("logistic regression", (4, 4)), "classical", "features"),
    "random_forest": BlockModel(Profile("random forest", (70, 60)), "classical", "features"),
    "lenet": BlockModel(Profile("LeNet-style convolutional network", (85, 300)), "lenet"),
    "lstm": BlockModel(Profile("long short-term memory network", (210, 270), (180, 2100)), "lstm"),
    "cnn1": BlockModel(Profile("one-layer convolutional network", (35, 100)), "cnn"),
    "cnn2": BlockModel(Profile("two-layer convolutional network", (60, 90)), "cnn"),
    "cnn3": BlockModel(Profile("three-layer convolutional network", (95, 140)), "cnn"),
    "sgn": BlockModel(
        Profile("subtask gated network", (430, 820), (660, 7300), 1500),
        "block_sgn",
        "scaled",
        ("mae_wh",),
    ),
}


def network_of(model: str) -> Network:
    return MODELS.get(model, PLUGGED_IN)


def block_model_of(model: str) -> BlockModel:
    """Return a model of a requirements study. Any that is not in the table is a disaggregator."""
    disaggregator = BlockModel(network_of(model).profile, "", "series", ("auroc", "mae_wh"))
    return BLOCK_MODELS.get(model, disaggregator)


def without_profile(model: Network | BlockModel) -> tuple[object, ...]:
    """Return the part of a model's row that can affect its fits."""
    return model[1:]
