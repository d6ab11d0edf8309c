"""This stage trains and scores one model at many rates and numbers of training houses."""

import hashlib
import json
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from nilm_effects.config.plugins import Plugin
from nilm_effects.config.requirements import BlockTraining, Requirements
from nilm_effects.files import write_text
from nilm_effects.models.plugins import external
from nilm_effects.models.training import backend, block_recipes
from nilm_effects.models.training.block_recipes import BlockFit, Settings
from nilm_effects.preprocessing.blocks.sections import BlockGrid
from nilm_effects.preprocessing.blocks.storage import (
    Blocks,
    has_reactive,
    read_blocks,
    read_blocks_metadata,
)
from nilm_effects.preprocessing.series import period_ns
from nilm_effects.preprocessing.usable import find_house_rule
from nilm_effects.progress import Progress
from nilm_effects.registry.models import block_model_of, without_profile
from nilm_effects.studies import fit_cache
from nilm_effects.studies.requirements import block_scores, disaggregators, training_runs
from nilm_effects.studies.requirements.training_runs import Evaluation, TrainingRun
from nilm_effects.studies.requirements.tuning import search_settings


def run(
    study: Requirements,
    appliance: str,
    model: str,
    part: int,
    parts: int,
    threads: int,
    folders: list[Path],
    store: Path,
    scores: Path,
    plugin: Plugin | None,
) -> None:
    sweep = Sweep(study, appliance, model, folders, store, threads, plugin)
    planned = list(training_runs.plan_runs(study, model, sweep.trainable).items())
    if training_runs.is_tuned(study, model):
        planned = [
            (training_run, evaluations)
            for training_run, evaluations in planned
            if (training_run.fold or 0) % parts == part
        ]
    else:
        planned = planned[part::parts]
    progress = Progress(sweep.label)
    rows: list[dict[str, Any]] = []
    for done, (training_run, evaluations) in enumerate(planned, start=1):
        rows += sweep.scores(training_run, evaluations)
        progress.reached(done / len(planned))
    record = {"appliance": appliance, "model": model, "fits": len(planned), "tuned": sweep.tuned}
    write_text(scores, json.dumps({"record": record, "scores": rows}))


class Sweep:
    def __init__(
        self,
        study: Requirements,
        appliance: str,
        model: str,
        folders: list[Path],
        store: Path,
        threads: int,
        plugin: Plugin | None = None,
    ) -> None:
        self.study, self.appliance, self.model = study, appliance, model
        self.kind, self.plugin = block_model_of(model), plugin
        self.store, self.threads = store, threads
        self.rates = {rate.period_s: rate for rate in training_runs.rates_of(study)}
        self.folders, self.trainable, self.label = {}, {}, f"{appliance}, {model}"
        self.reactive = True  # if every house with the appliance has it
        for folder in folders:
            metadata = read_blocks_metadata(folder)
            self.label = f"{'simulated ' if metadata['simulated'] else ''}{appliance}, {model}"
            if (found := metadata["appliances"].get(appliance)) and found["blocks"]:
                self.folders[metadata["house"]] = folder
                self.trainable[metadata["house"]] = found["trains"]
                self.reactive &= has_reactive(metadata)
        self.tuned: dict[int, Settings] = {}  # by fold
        self.blocks, self._digest = cache(self._blocks), cache(self._hash_inputs)

    def _blocks(self, house: str, period_s: float) -> Blocks:
        return read_blocks(self.folders[house], self.appliance, self.rates[period_s], self.reactive)

    def scores(
        self, training_run: TrainingRun, evaluations: list[Evaluation]
    ) -> Iterator[dict[str, Any]]:
        fit = BlockFit(
            self.model,
            training_runs.seed_of(training_run),
            self.study.training,
            self._settings(training_run),
        )
        houses = list(dict.fromkeys(evaluation.house for evaluation in evaluations))
        test = [
            self.blocks(house, training_run.period_s).first(self.study.test_blocks)
            for house in houses
        ]
        train = [self.blocks(house, training_run.period_s) for house in training_run.houses]
        figures = dict(
            zip(houses, self._score(fit, train, test, training_run.period_s), strict=True)
        )
        keys = {"appliance": self.appliance, "period_s": training_run.period_s, "model": self.model}
        point = {"samples_per_block": self.rates[training_run.period_s].per_block}
        point |= {"houses": len(training_run.houses)}
        for house, sweep, repeat in evaluations:
            which = {"seed": training_run.seed, "sweep": sweep, **point, "repeat": repeat}
            trained_on = {"trained_on": "; ".join(training_run.houses)}
            yield {"house": house} | keys | which | figures[house] | trained_on

    def _settings(self, training_run: TrainingRun) -> Settings:
        if training_run.fold is None:
            return block_recipes.published(self.model, self.appliance)
        if training_run.fold not in self.tuned:
            self.tuned[training_run.fold] = self._search_settings(training_run.fold)
        return self.tuned[training_run.fold]

    def _search_settings(self, number: int) -> Settings:
        """Search for a fold's settings at the fastest rate, using only the other folds."""
        fold, period_s = training_runs.folds_of(self.study, self.trainable)[number], min(self.rates)
        folds = training_runs.folds_of(
            self.study, {h: t for h, t in self.trainable.items() if h not in fold}
        )
        others = [self.blocks(h, period_s) for part in folds for h in part if self.trainable[h]]
        window_ns = period_ns(self.rates[period_s].samples * period_s)
        score_fit = partial(self._score, period_s=period_s)
        found = search_settings(self.study, self.model, others, window_ns, score_fit)
        return found or block_recipes.published(self.model, self.appliance)

    def _score(
        self, fit: BlockFit, train: list[Blocks], test: list[Blocks], period_s: float
    ) -> Iterator[dict[str, float]]:
        constant_wh = block_scores.median_energy_wh(train)
        predicted = self._predict(fit, train, test, period_s).reshape(-1, len(self.kind.metrics))
        ends = np.cumsum([len(blocks.on) for blocks in test])
        for blocks, values in zip(test, np.split(predicted, ends[:-1]), strict=True):
            by_metric = dict(zip(self.kind.metrics, values.T, strict=True))
            found = block_scores.score_blocks(blocks, self.appliance, self.study, by_metric)
            yield found | {"constant_mae_wh": block_scores.constant_mae_wh(blocks, constant_wh)}

    def _predict(
        self, fit: BlockFit, train: list[Blocks], test: list[Blocks], period_s: float
    ) -> np.ndarray:
        """Return the predictions for the test blocks, from the cache or from a new model."""
        run: Callable[..., fit_cache.Prediction]
        job: Any  # the kind of fit that `run` takes
        if self.kind.sees == "series":
            job, run = self._series_fit(fit, train, period_s), disaggregators.train_and_predict
        else:
            job, run = fit._replace(training=fit.training.for_blocks()), train_and_predict
            train = [blocks.balanced(fit.training.blocks_per_state) for blocks in train]
        digests = [[self._key(blocks, period_s) for blocks in part] for part in (train, test)]
        modules, identity = describe_code(self.model, self.plugin)
        entry_points = [f"{run.__module__}.{run.__name__}", *modules]
        cached = fit_cache.locate([job, identity, digests], entry_points, self.store)
        arguments = train, test, self.threads, self.label, cached.checkpoint
        return cached.get(partial(run, job, *arguments))[0]

    def _series_fit(
        self, fit: BlockFit, train: list[Blocks], period_s: float
    ) -> disaggregators.SeriesFit:
        own = disaggregators.fit_of(fit.model, fit.seed, fit.training, period_s, self.plugin)
        find_rule = partial(find_house_rule, thresholds_w=self.study.thresholds_w)
        rules = [find_rule(blocks.metadata, self.appliance, period_s) for blocks in train]
        own = own._replace(threshold_w=float(np.median([rule.threshold_w for rule in rules])))
        return disaggregators.SeriesFit(own, self.appliance, self.study.block_s)

    def _key(self, blocks: Blocks, period_s: float) -> str:
        digest = hashlib.sha256(self._digest(blocks.metadata["house"], period_s))
        for values in (blocks.time_ns, blocks.on, blocks.energy_wh):
            digest.update(values.tobytes())
        return digest.hexdigest()

    def _hash_inputs(self, house: str, period_s: float) -> bytes:
        """Return a hash of all that the model can see of a house's blocks for this appliance."""
        blocks = self.blocks(house, period_s)
        digest = hashlib.sha256(
            repr([blocks.metadata["means"], blocks.metadata["deviations"]]).encode()
        )
        if self.kind.sees == "series":
            series = BlockGrid(self.study.block_s, period_s).read_rows(blocks, self.appliance)
            for values in (series.bins, series.aggregate_w, series.appliance_w):
                digest.update(values.tobytes())
            return digest.digest()
        read = Blocks.read_features if self.kind.sees == "features" else Blocks.read_windows
        for rows in np.array_split(np.arange(len(blocks.rows)), len(blocks.rows) // 1024 + 1):
            digest.update(read(blocks[rows]).tobytes())
        return digest.digest()


def describe_code(model: str, plugin: Plugin | None) -> tuple[list[str], object]:
    """Return the modules that a model's fits run, and all else that identifies the model."""
    kind = block_model_of(model)
    if kind.sees != "series":
        return kind.modules, without_profile(kind)
    fit = disaggregators.fit_of(model, 0, BlockTraining(), 1, plugin)
    return fit.modules, [without_profile(fit.network), plugin and external.source_hash(plugin)]


def train_and_predict(
    fit: BlockFit,
    train: list[Blocks],
    test: list[Blocks],
    threads: int,
    label: str,
    checkpoint: Path,
) -> fit_cache.Prediction:
    """Return a new model's prediction for every test block, and the hardware that trained it."""
    kind = block_model_of(fit.model)
    hardware = {} if kind.sees == "features" else backend.start(threads)
    predict = import_module(kind.modules[0]).train(fit, train, threads, label, checkpoint)
    return np.concatenate([predict(blocks) for blocks in test]), hardware
