"""The networks and their training. Importing this table does not import Keras."""

from typing import NamedTuple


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
