"""Trains a model of a households study, and turns its predicted power into one value per block."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nilm_effects.config.households import Split, Training
from nilm_effects.config.plugins import Plugin
from nilm_effects.config.requirements import BlockTraining
from nilm_effects.models.plugins import external
from nilm_effects.models.training import backend
from nilm_effects.models.training.recipes import Fit, training_for
from nilm_effects.preprocessing.blocks.sections import BlockGrid
from nilm_effects.preprocessing.blocks.storage import Blocks
from nilm_effects.preprocessing.rows import Rows, concatenate_rows
from nilm_effects.preprocessing.split import hold_out_end
from nilm_effects.studies import fit_cache


class SeriesFit(NamedTuple):
    """A disaggregator's fit in a requirements study."""

    fit: Fit
    appliance: str
    block_s: float


def fit_of(
    model: str, seed: int, training: BlockTraining, period_s: float, plugin: Plugin | None = None
) -> Fit:
    """Return the fit that a households study would train with the same `training` keys."""
    shared = Training(**training.model_dump(include=set(Training.model_fields)))
    return Fit(
        model, seed, training_for(model, shared), period_s, plugin=plugin, is_for_unseen_houses=True
    )


def train_and_predict(
    job: SeriesFit,
    train: list[Blocks],
    test: list[Blocks],
    threads: int,
    label: str,
    checkpoint: Path,
) -> fit_cache.Prediction:
    """Return each test block's score of being on and its energy in Wh, and the hardware."""
    grid = BlockGrid(job.block_s, job.fit.period_s)
    houses = [grid.read_training_rows(blocks, job.appliance) for blocks in train]
    tested = (grid.read_rows(blocks, job.appliance) for blocks in test)

    if job.fit.plugin and job.fit.plugin.nilmtk:  # it trains and predicts in one call
        hardware, test_rows = {"device": "outside"}, list(tested)
        predicted_w = external.fit_and_predict(
            job.fit, job.appliance, concatenate_rows(houses), concatenate_rows(test_rows), threads
        )
        ends = np.cumsum([len(rows.bins) for rows in test_rows])[:-1]
        by_house = (
            (rows, np.c_[power_w, power_w])
            for rows, power_w in zip(test_rows, np.split(predicted_w, ends), strict=True)
        )
    else:
        hardware = {} if job.fit.network.is_baseline else backend.start(threads)
        rows, validation = _split(houses, job.fit)
        trainer = import_module(job.fit.network.trainer)
        model, _ = trainer.train(job.fit, rows, validation, label, checkpoint)
        by_house = (
            (rows, np.hstack(model.with_scores(rows.bins, rows.aggregate_w)[::-1]))
            for rows in tested
        )
    means = [
        grid.average(rows.bins, values, blocks.time_ns)
        for blocks, (rows, values) in zip(test, by_house, strict=True)
    ]
    return np.concatenate(means) * [1, job.block_s / 3600], hardware


def _split(houses: list[Rows], fit: Fit) -> tuple[Rows, Rows]:
    """Validate on the end of each house, so that the model is trained on every one of them."""
    if fit.network.takes_sequences:  # it takes a column for each appliance
        houses = [Rows(rows.bins, rows.aggregate_w, rows.appliance_w[:, None]) for rows in houses]
    train, validation = zip(*(hold_out_end(rows, Split()) for rows in houses), strict=True)
    return concatenate_rows(train), concatenate_rows(validation)
