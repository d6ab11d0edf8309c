"""A network applied to rows of any length, a batch of windows at a time."""

import keras
import numpy as np

from nilm_effects.models import Network
from nilm_effects.models.loop import assemble
from nilm_effects.models.scaling import Scaling
from nilm_effects.signals.rows import Rows
from nilm_effects.signals.windows import Padded, cut

RUN = 59  # with the default window, a run is 128 positions to transform
BATCH_RUNS = 128
BATCH_WINDOWS = 1024
ROUGH_STRIDE = 11


class Predictor:
    """Shares `layers`, and so their weights, with the model that trains them."""

    def __init__(
        self, layers: list[keras.Layer], network: Network, window: int, scaling: Scaling
    ) -> None:
        self.network, self.window, self.scaling = network, window, scaling
        self.run = RUN if network.predicts_centre else 1
        self.model = assemble(layers, window + self.run - 1)
        self.model.compile(jit_compile=False)

    def __call__(self, rows: Rows, rough: bool = False) -> np.ndarray:
        """Watts for every row. `rough` averages fewer of the windows that overlap."""
        padded = Padded(rows, self.window, self.run)
        inputs = self.scaling.inputs(padded.aggregate_w)
        if self.network.predicts_centre:
            size, offset = BATCH_RUNS, padded.half
            starts = np.unique((padded.positions - offset) // self.run) * self.run
        else:
            size, offset = BATCH_WINDOWS, 0
            overlapping = min(ROUGH_STRIDE, self.window) if rough else 1
            starts = padded.covering(overlapping if self.network.overlaps else self.window)

        totals, counts = np.zeros(len(inputs)), np.zeros(len(inputs))
        for first in range(0, len(starts), size):
            batch = starts[first : first + size]
            outputs = self.model.predict_on_batch(cut(inputs, batch, self.window + self.run - 1))
            places = (batch[:, None] - batch[0] + np.arange(outputs.shape[1])).ravel()
            span = slice(batch[0] + offset, batch[0] + offset + places[-1] + 1)
            totals[span] += np.bincount(places, outputs.ravel())
            counts[span] += np.bincount(places)
        return self.scaling.watts(totals[padded.positions] / counts[padded.positions])
