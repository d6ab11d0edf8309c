"""A house's blocks for a requirements study, and the files that store them.

A folder holds `labels.parquet`, with a row for each block that was sampled for any appliance. For
each rate, it also has an array of windows and an array of features, in the same order. A study
with a disaggregator adds the sections of the series around those blocks.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np

from nilm_effects.io import parquet
from nilm_effects.preprocessing.blocks.block_windows import Rate
from nilm_effects.preprocessing.blocks.features import of_reactive
from nilm_effects.preprocessing.metadata import BlocksMetadata

LABELS = "labels.parquet"


@dataclass(frozen=True)
class Blocks:
    """One appliance's blocks in one house, at one rate."""

    windows: np.ndarray  # the whole house's, still on disk: (blocks, samples, meters), in watts
    features: np.ndarray  # likewise
    sections: Path  # the series around the house's blocks
    rows: np.ndarray  # which of the windows and features these are
    time_ns: np.ndarray
    on: np.ndarray
    energy_wh: np.ndarray
    turn: np.ndarray  # each block's place in the random draw from its state
    metadata: BlocksMetadata
    counts: tuple[int, int]  # how many off and on blocks they were drawn from
    reactive: bool  # whether a model may see the house's reactive power

    def __getitem__(self, chosen: np.ndarray) -> "Blocks":
        names = ("rows", "time_ns", "on", "energy_wh", "turn")
        return replace(self, **{name: getattr(self, name)[chosen] for name in names})

    def read_windows(self) -> np.ndarray:
        return np.asarray(self.windows[self.rows, :, : 1 + self.reactive])

    def read_features(self) -> np.ndarray:
        found = np.asarray(self.features[self.rows])
        if has_reactive(self.metadata) and not self.reactive:
            found[:, of_reactive()] = 0  # as for a house that has none
        return found

    def first(self, per_state: int | None) -> "Blocks":
        """Return a random sample of each state, or all blocks if `per_state` is None."""
        return self if per_state is None else self[self.turn < per_state]

    def balanced(self, per_state: int) -> "Blocks":
        """Return exactly `per_state` blocks of each state that occurs, with repeats if needed."""
        order = np.argsort(self.turn, kind="stable")
        states = (order[self.on[order] == state] for state in (False, True))
        return self[np.concatenate([np.resize(rows, per_state) for rows in states if len(rows)])]

    @property
    def weights(self) -> np.ndarray:
        """The number of the house's blocks that each stands for. They restore the true on ratio."""
        drawn = np.bincount(self.on, minlength=2)
        return np.asarray((np.array(self.counts) / np.maximum(drawn, 1))[self.on.astype(int)])


def has_reactive(metadata: BlocksMetadata) -> bool:
    return len(metadata["means"]) > 1


def arrays_of(folder: Path, rate: Rate) -> tuple[Path, Path]:
    """Return the paths of the windows and of the features at this rate."""
    return folder / f"windows_{rate.period_s:.9g}.npy", folder / f"features_{rate.period_s:.9g}.npy"


def sections_of(folder: Path, rate: Rate) -> Path:
    return folder / f"sections_{rate.period_s:.9g}.parquet"


def read_blocks_metadata(folder: Path) -> BlocksMetadata:
    return cast(BlocksMetadata, parquet.read_metadata(folder / LABELS))


def read_blocks(folder: Path, appliance: str, rate: Rate, reactive: bool = True) -> Blocks:
    """Read one appliance's blocks. With `reactive`, they have any reactive power of the house."""
    labels, metadata = parquet.read_columns(folder / LABELS), read_blocks_metadata(folder)
    on, energy_wh, turn = (labels[f"{appliance}.{name}"] for name in ("on", "energy_wh", "turn"))
    windows, features = (np.load(path, mmap_mode="r") for path in arrays_of(folder, rate))
    own = metadata["appliances"][appliance]
    every = Blocks(
        windows,
        features,
        sections_of(folder, rate),
        np.arange(len(on)),
        labels["time_ns"],
        on,
        energy_wh,
        turn,
        metadata,
        (own["blocks"] - own["on_blocks"], own["on_blocks"]),
        reactive and has_reactive(metadata),
    )
    return every[turn >= 0]
