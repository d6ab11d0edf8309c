"""Applies a network that takes windows to a series of any length, one batch at a time."""

import numpy as np
from scipy.special import expit

from nilm_effects.models.saved import NetworkSettings, WindowSettings
from nilm_effects.models.window_model import WindowModel
from nilm_effects.preprocessing.windows import PaddedRows, cut

BATCH_RUNS = 128  # for a network that takes a run of consecutive windows at once
BATCH_WINDOWS = 1024  # for any other network
APPROXIMATE_STRIDE = 11


class WindowPredictor:
    """Cuts the aggregate into scaled windows, and joins the model's outputs into one series."""

    def __init__(self, model: WindowModel, settings: WindowSettings) -> None:
        self.settings: NetworkSettings = settings
        self.model, self.network = model, model.network
        self.window, self.scaling = settings.window, settings.scaling
        self.recipe = settings.recipe
        self.receptive_field = self.window
        self.stride = settings.stride if self.network.overlaps else self.window

    def weights(self) -> list[np.ndarray]:
        return self.model.get_weights()

    def __call__(
        self, bins: np.ndarray, aggregate_w: np.ndarray, approximate: bool = False
    ) -> np.ndarray:
        """Return the predicted power in watts, with the shape (rows, 1).

        With `approximate`, fewer of the overlapping windows are averaged, which is faster.
        """
        return self.scaling.watts(self._outputs(bins, aggregate_w, approximate))

    def with_scores(self, bins: np.ndarray, aggregate_w: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the watts, and the outputs before the floor at 0 W, which also rank off rows."""
        outputs = self._outputs(bins, aggregate_w, approximate=False)
        return self.scaling.watts(outputs), outputs

    def _outputs(self, bins: np.ndarray, aggregate_w: np.ndarray, approximate: bool) -> np.ndarray:
        run, predicts = self.network.run, self.network.predicts
        padded = PaddedRows.for_windows(bins, self.window, predicts == "last", run)
        inputs = self.scaling.inputs(padded.repeated(aggregate_w))
        if predicts == "window":
            stride = min(APPROXIMATE_STRIDE, self.window) if approximate else 1
            starts, offset = padded.covering(max(stride, self.stride)), 0
        else:
            starts = np.unique((padded.positions - padded.before) // run) * run
            offset = padded.before

        size = min(BATCH_RUNS if run > 1 else BATCH_WINDOWS, len(starts))
        totals, counts = np.zeros(len(inputs)), np.zeros(len(inputs))
        for first in range(0, len(starts), size):
            batch = starts[first : first + size]
            # The last batch is padded, because a new shape would have to be compiled again.
            windows = cut(inputs, np.resize(batch, size), self.window + run - 1)
            outputs = self._apply_gate(self.model.predict_on_batch(windows)[: len(batch)])
            positions = (batch[:, None] - batch[0] + np.arange(outputs.shape[1])).ravel()
            span = slice(batch[0] + offset, batch[0] + offset + positions[-1] + 1)
            totals[span] += np.bincount(positions, outputs.ravel())
            counts[span] += np.bincount(positions)
        return np.asarray(totals[padded.positions] / counts[padded.positions])[:, None]

    def _apply_gate(self, outputs: np.ndarray) -> np.ndarray:
        if not self.network.gated:
            return outputs
        logit, power = np.moveaxis(outputs, -1, 0)
        return power * (logit > 0 if self.recipe == "fast" else expit(logit))
