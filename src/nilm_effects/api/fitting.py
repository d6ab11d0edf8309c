"""Trains and scores models with the stages of a households study."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from nilm_effects import names
from nilm_effects.api.arguments import (
    as_list,
    is_several,
    public,
    wrong_type,
)
from nilm_effects.api.frames import to_frame
from nilm_effects.api.houses import House
from nilm_effects.api.trained import Model, load_model
from nilm_effects.config.fields import validated
from nilm_effects.config.households import Households, Split
from nilm_effects.config.plugins import Plugin
from nilm_effects.datasets import HouseFiles, find_house
from nilm_effects.errors import UserError, suggest
from nilm_effects.models.plugins.functions import Builder, name_builder
from nilm_effects.models.training import backend
from nilm_effects.preprocessing.predictions import list_predictions, read_predictions
from nilm_effects.registry.models import MODELS
from nilm_effects.studies.households import collect_predictions, planning, score, train
from nilm_effects.studies.households.tasks import CaseHouses, SeriesKey, list_tasks
from nilm_effects.studies.houses import find_metering

ModelChoice = str | Builder
STUDY_KEYS = [
    *Split.model_fields,
    *"training thresholds_w min_on_s min_off_s folds test_houses adapt_days".split(),
]
UNNAMED_MODEL = "custom"  # the name of a builder that has none that can be used, such as a lambda


@dataclass(frozen=True, eq=False)
class Fitted:
    """One trained model, with its results for one house and appliance."""

    model: Model = field(repr=False)
    scores: dict[str, Any]  # one row of `scores.csv`
    predictions: pd.DataFrame = field(repr=False)  # the test rows: aggregate, truth and predicted


class Fits(list[Fitted]):
    """A list of fits, with the tables `scores` and `left_out` that a study would write."""

    def __init__(self, fits: Iterable[Fitted], left_out: pd.DataFrame) -> None:
        super().__init__(fits)
        self.left_out = left_out

    @property
    def scores(self) -> pd.DataFrame:
        return pd.DataFrame([fitted.scores for fitted in self])


@public
def fit(
    house: House | Iterable[House],
    appliance: str | Iterable[str],
    model: ModelChoice | Iterable[ModelChoice] | Mapping[str, ModelChoice] = "fcn",
    seed: int | Iterable[int] = 0,
    params: Mapping[str, Any] | None = None,
    **keys: Any,
) -> Fitted | Fits:
    """Train and score models in the same way as a households study.

    `model` is the name of a built-in model, or a function that takes the window length and
    `params`, and returns a Keras model or a PyTorch module. `keys` are config keys of a study,
    such as `training`, `split` or `start`.

    If any of the first four arguments is a list, every combination is fitted, and the result is a
    `Fits`. Otherwise it is one `Fitted`.
    """
    model, seed = keys.pop("models", model), keys.pop("seeds", seed)
    houses, builders = _check_houses(house), _name_models(model)
    study = _make_study(houses, as_list(appliance), list(builders), as_list(seed), keys)
    cases = _list_cases(houses, study)
    planning.check_adaptation(study, dict.fromkeys(builders))
    plugins = _make_plugins(builders, params, study.training.window)
    with TemporaryDirectory() as folder:
        paths = _train(houses, cases, study, plugins, Path(folder))
        durations_s = study.model_dump(include={"min_on_s", "min_off_s"})
        rows, left_out = score.score_files(paths, durations_s, Path(folder).glob("*.parquet"))
        fits = [_read_fit(path, row, builders) for path in paths for row in rows[path]]
    if not fits:
        raise UserError(
            "\n".join(
                f"fit: {row.appliance} cannot be scored in house {row.house}, because {row.reason}."
                for row in left_out.itertuples()
            )
        )
    if any(map(is_several, (house, appliance, model, seed))):
        return Fits(fits, left_out)
    return fits[0]


def _check_houses(given: object) -> list[House]:
    """Return the houses in the order that a study uses."""
    if isinstance(given, Mapping):
        given = list(given.values())
    houses, seen = as_list(given), set()
    for house in houses or [given]:
        if not isinstance(house, House):
            raise wrong_type("house", house, "a House from `load_house`, or a list of them")
        house.require_watts()
        if (key := (names.house_key(house.name), house.period_s)) in seen:
            raise UserError(
                f"fit: two houses are named '{house.name}'. Give each frame its own name, as in "
                "load_house(frame, 60, house=2)."
            )
        seen.add(key)
    return sorted(houses, key=lambda house: names.natural(house.name))


def _name_models(given: object) -> dict[str, Builder | None]:
    """Return each model's builder by its name. A built-in model has None."""
    choices = given.items() if isinstance(given, Mapping) else ((None, m) for m in as_list(given))
    builders: dict[str, Builder | None] = {}
    for own_name, model in choices:
        if callable(model):
            name = str(own_name or _name_after_function(model)).lower()
            if name in MODELS:
                raise UserError(f"fit: '{name}' is a built-in model. Give yours another name.")
        elif not isinstance(model, str):
            raise wrong_type("model", model, "a model's name, or a function that builds a model")
        elif (name := model.lower()) not in MODELS:
            raise UserError(
                f"fit: there is no built-in model '{model}'. {suggest(model, MODELS)} For a "
                "model of your own, pass the function that builds it."
            )
        elif own_name not in (None, model):
            raise UserError(f"fit: the built-in model '{model}' cannot be renamed '{own_name}'.")
        if name in builders:
            raise UserError(
                f"fit: two models are named '{name}'. Pass a dictionary of names and models, as in "
                "model={'small': build_small, 'large': build_large}."
            )
        builders[name] = model if callable(model) else None
    return builders


def _name_after_function(builder: Builder) -> str:
    name = name_builder(builder).rpartition(".")[2].strip("_").lower()
    is_usable = name.isascii() and name[:1].isalpha() and name not in ("lambda", *MODELS)
    return name if is_usable else UNNAMED_MODEL


def _make_study(
    houses: list[House],
    appliances: list[Any],
    models: list[str],
    seeds: list[Any],
    keys: dict[str, Any],
) -> Households:
    """Validate the arguments as the config of a study."""
    for key in keys.keys() - STUDY_KEYS:
        if key in ("recipe", "epochs", "window"):
            raise UserError(f"fit: write `{key}` as training={{'{key}': {keys[key]!r}}}.")
        raise UserError(f"fit: there is no argument `{key}`. {suggest(key, STUDY_KEYS)}")
    for appliance in appliances or [appliances]:
        if not isinstance(appliance, str):
            raise wrong_type("appliance", appliance, "an appliance's name, or a list of names")
    periods = [house.period_s for house in houses]
    cases = [{"appliance": appliance, "periods": periods} for appliance in appliances]
    values = {"kind": "households", "dataset": "", "cases": cases, "models": models, "seeds": seeds}
    return validated(Households, values | keys, "fit")


def _list_cases(houses: list[House], study: Households) -> list[CaseHouses]:
    """Return the houses of each appliance and period. Every house that was given takes part."""
    metered = {house.name: house.appliances for house in houses}
    planning.check_appliance_keys(study, chain(*metered.values()))
    cases = {}
    for case in study.cases:
        find_metering(case.appliance, metered, "fit")
        for period_s in case.periods:
            group = [HouseFiles(house.name, []) for house in houses if house.period_s == period_s]
            tested = {find_house(name, group, "fit").name for name in study.test_houses or ()}
            cases[case.appliance, period_s] = CaseHouses(
                case.appliance,
                period_s,
                [house.name for house in group],
                sorted(tested, key=names.natural),
            )
    return list(cases.values())


def _make_plugins(
    builders: dict[str, Builder | None], params: object, window: int
) -> dict[str, Plugin | None]:
    if not any(map(callable, builders.values())):
        if params is not None:
            raise UserError(
                "fit: `params` is only for a model of your own. Use `training` instead."
            )
        return dict.fromkeys(builders)
    backend.start(backend.default_threads())
    from nilm_effects.models.plugins.builders import wrap_builder  # this imports Keras

    return {
        name: None if builder is None else wrap_builder(builder, params or {}, window)
        for name, builder in builders.items()
    }


def _train(
    houses: list[House],
    cases: list[CaseHouses],
    study: Households,
    plugins: dict[str, Plugin | None],
    folder: Path,
) -> list[Path]:
    """Run a study's training stages in `folder`, and return each target's predictions."""
    series = []
    for number, house in enumerate(houses):
        house.series.write(path := folder / f"{number}.parquet")
        series.append((SeriesKey(study.dataset, house.name, house.period_s), path))
    jobs = [folder / "jobs" / model / "0" for model in plugins]
    for (model, plugin), job in zip(plugins.items(), jobs, strict=True):
        train.run(
            model=model,
            plugin=plugin,
            tasks=list_tasks(study, model, cases),
            series=series,
            thresholds_w=study.thresholds_w,
            plan=study,
            training=study.training,
            threads=backend.default_threads(),
            store=folder / "fits",
            folder=job,
        )
    targets = [target for case in cases for target in case.targets]
    predictions = folder / "predictions"
    collect_predictions.run([*targets], list(plugins), jobs, predictions, folder / "models")
    return list_predictions(predictions)


def _read_fit(path: Path, scores: dict[str, Any], builders: dict[str, Builder | None]) -> Fitted:
    """Return the fit that one row of scores describes. `path` is its predictions' file."""
    name, seed = scores["model"], scores["seed"]
    saved = path.parents[2] / "models" / path.parent.name / f"{path.stem}_{name}_{seed}.npz"
    model = load_model(saved, builders[name])
    predictions = to_frame(read_predictions(path)).rename(columns={f"{name}.{seed}": "predicted"})
    return Fitted(model, scores, predictions[["aggregate", "truth", "predicted"]])
