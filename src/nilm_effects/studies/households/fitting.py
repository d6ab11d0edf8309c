"""Trains one model and applies it to its test houses, unless the cache already has the results.

A model is cached by its training rows alone, and each prediction by its model and its input. So a
new test house, or a change that a model meets only at test time, trains nothing.
"""

import hashlib
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nilm_effects.files import one_at_a_time
from nilm_effects.models import archive
from nilm_effects.models.plugins import external
from nilm_effects.models.saved import ModelMetadata, Predictor, TrainingOrigin
from nilm_effects.models.training import backend
from nilm_effects.models.training.recipes import Fit
from nilm_effects.preprocessing.rows import Rows, concatenate_rows
from nilm_effects.preprocessing.split import TrainingData
from nilm_effects.progress import duration
from nilm_effects.registry.models import TRAINING_PACKAGE, without_profile
from nilm_effects.studies import fit_cache

ADAPTATION = f"{TRAINING_PACKAGE}.adaptation"


class HouseRows(NamedTuple):
    """What a trained model is given of one test house."""

    house: str
    rows: Rows  # only their bins and aggregate are used
    labelled: Rows | None  # to fine-tune on, with the columns of the training rows
    label: str  # of the fine-tuning, in messages


class FitResult(NamedTuple):
    predicted_w: np.ndarray  # (test rows, appliances)
    record: dict[str, Any]
    model: Path | None  # a NILMTK model is not saved


@dataclass
class CachedModel:
    """One model with its training rows. It is trained or restored only when it is needed."""

    fit: Fit
    parts: TrainingData
    origin: TrainingOrigin
    store: Path
    threads: int
    label: str
    waits: bool  # for another study's job that is training the same model, or else raises Busy
    _predictor: Predictor | None = None

    def train(self) -> tuple[Path, dict[str, Any]]:
        """Return the saved model and the record of its training."""
        files = self._files
        with one_at_a_time(files.model, self.waits):
            _forget_if_deleted(files)
            return files.model, files.get(lambda: self._timed(self._train))[1]

    def predict(self, houses: list[HouseRows]) -> list[FitResult]:
        """Return the model's predictions for each test house."""
        if self.fit.plugin and self.fit.plugin.nilmtk:
            return self._predict_outside([house.rows for house in houses])
        _, record = self.train()
        return [self._predict_house(house, record) for house in houses]

    def _predict_house(self, house: HouseRows, record: dict[str, Any]) -> FitResult:
        """Apply the trained model to one test house, after any adaptation to that house."""
        rows, labelled = house.rows, house.labelled
        key = [self._files.model.stem, _digest(rows.bins, rows.aggregate_w)]
        if labelled:
            key += [house.house, _digest(*vars(labelled).values())]
        files = fit_cache.locate(key, [ADAPTATION] if labelled else [], self.store / "predictions")

        def predict() -> fit_cache.Prediction:
            model, adapted = self._restore(), {}
            if labelled:
                label = f"{self.label}, {house.label}"
                model, found = import_module(ADAPTATION).adapt(model, self.fit, labelled, label)
                houses = [*self.origin.houses, house.house]
                self._save(model, self.origin.model_copy(update={"houses": houses}), files.model)
                adapted = {"adaptation": found}
            return model(rows.bins, rows.aggregate_w), adapted

        if labelled:
            _forget_if_deleted(files)
        predicted_w, adapted = files.get(predict)
        saved = files.model if labelled else self._files.model
        return FitResult(predicted_w.reshape(len(rows.bins), -1), record | adapted, saved)

    def _predict_outside(self, tests: list[Rows]) -> list[FitResult]:
        """A NILMTK model cannot be saved, so one process trains it and predicts every test."""
        test = concatenate_rows(tests)
        seen = concatenate_rows([self.parts.train, self.parts.validation])  # it validates itself

        def predict() -> fit_cache.Prediction:
            appliance = self.origin.appliances[0]
            return external.fit_and_predict(self.fit, appliance, seen, test, self.threads), {}

        key = [self._files.model.stem, _digest(test.bins, test.aggregate_w)]
        predicted_w, record = fit_cache.locate(key, [], self.store).get(
            lambda: self._timed(predict)
        )
        ends = np.cumsum([len(rows.bins) for rows in tests])
        return [FitResult(own[:, None], record, None) for own in np.split(predicted_w, ends[:-1])]

    @cached_property
    def _files(self) -> fit_cache.CachedFit:
        fit, parts = self.fit, self.parts
        rows = _digest(*vars(parts.train).values(), *vars(parts.validation).values())
        source = fit.plugin and external.source_hash(fit.plugin)
        key = [fit, without_profile(fit.network), source, self.origin, rows]
        return fit_cache.locate(key, [__name__, *fit.modules], self.store)

    def _train(self) -> fit_cache.Prediction:
        fit, parts, label, files = self.fit, self.parts, self.label, self._files
        trainer = import_module(fit.network.trainer)
        model, record = trainer.train(fit, parts.train, parts.validation, label, files.checkpoint)
        self._save(model, self.origin, files.model)
        self._predictor = model
        return np.empty(0, "float32"), record

    def _restore(self) -> Predictor:
        if self._predictor is None:
            self._start_backend()
            stored, weights = archive.read(self._files.model)
            metadata = ModelMetadata(**stored).model_copy(update={"plugin": self.fit.plugin})
            self._predictor = import_module(self.fit.network.trainer).restore(metadata, weights)
        return self._predictor

    def _save(self, model: Predictor, origin: TrainingOrigin, path: Path) -> None:
        fit = self.fit
        metadata = ModelMetadata(
            model=fit.model, seed=fit.seed, plugin=fit.plugin, origin=origin, network=model.settings
        )
        metadata.write(path, model.weights())

    def _start_backend(self) -> dict[str, Any]:
        """Import Keras if the model needs it, and return the hardware that the model runs on."""
        if self.fit.plugin and self.fit.plugin.nilmtk:
            return {"device": "outside"}
        return {"device": "cpu"} if self.fit.network.is_baseline else backend.start(self.threads)

    def _timed(self, train: Callable[[], fit_cache.Prediction]) -> fit_cache.Prediction:
        hardware, began = self._start_backend(), time.monotonic()
        predicted_w, record = train()
        seconds = time.monotonic() - began
        print(
            f"{self.label}: trained in {duration(seconds)} ({hardware['device']})", file=sys.stderr
        )
        timing = {"seconds": round(seconds, 2), "cached_as": self._files.model.stem}
        return predicted_w, record | hardware | timing


def _forget_if_deleted(files: fit_cache.CachedFit) -> None:
    """Make the cache train a model again if the user has deleted its file."""
    if not files.model.exists():
        files.predictions.unlink(missing_ok=True)


def _digest(*arrays: np.ndarray) -> str:
    digest = hashlib.sha256()
    for values in arrays:
        digest.update(len(values).to_bytes(8))
        digest.update(values.tobytes())
    return digest.hexdigest()
