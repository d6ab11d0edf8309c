"""Trains and scores models with the stages of a households study."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from nilm_effects import names
from nilm_effects.activations import require_known_appliances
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
from nilm_effects.errors import UserError, suggest
from nilm_effects.models.plugins.functions import Builder, name_builder
from nilm_effects.models.training import backend
from nilm_effects.preprocessing.predictions import read_predictions
from nilm_effects.registry.models import MODELS
from nilm_effects.studies.households import score, train

ModelChoice = str | Builder
STUDY_KEYS = [*Split.model_fields, "training", "thresholds_w", "min_on_s", "min_off_s"]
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
    targets = _list_targets(houses, study)
    plugins = _make_plugins(builders, params, study.training.window)
    with TemporaryDirectory() as folder:
        paths = _train(targets, study, plugins, Path(folder))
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


def _list_targets(houses: list[House], study: Households) -> dict[tuple[str, float], list[House]]:
    """Return the houses to score, by appliance and period."""
    metered = sorted({appliance for house in houses for appliance in house.appliances})
    for key in ("thresholds_w", "min_on_s", "min_off_s"):
        require_known_appliances(key, getattr(study, key), metered)
    targets = {}
    for case in study.cases:
        if not names.find_meter(case.appliance, metered):
            choices = suggest(case.appliance, metered)
            raise UserError(f"fit: no house meters '{case.appliance}'. {choices}")
        for period_s in case.periods:
            group = [house for house in houses if house.period_s == period_s]
            if study.split == "unseen_house" and len(group) < 2:
                raise UserError(
                    f"fit: split='unseen_house' needs two or more houses at {period_s:g} s."
                )
            targets[case.appliance, period_s] = group
    return targets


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
    targets: dict[tuple[str, float], list[House]],
    study: Households,
    plugins: dict[str, Plugin | None],
    folder: Path,
) -> list[Path]:
    """Run the training stage in `folder`, and return the predictions' file for each target."""
    houses = dict.fromkeys(house for group in targets.values() for house in group)
    series = {house: folder / f"{number}.parquet" for number, house in enumerate(houses)}
    for house, path in series.items():
        house.series.write(path)
    paths: list[Path] = []
    for (appliance, _), group in targets.items():
        for house in group:
            job = folder / f"job_{len(paths)}"
            train.run(
                appliances=[appliance],
                thresholds_w=study.thresholds_w,
                plan=study,
                models=plugins,
                seeds=sorted(study.seeds),
                training=study.training,
                series=series[house],
                others=[series[other] for other in group if other is not house],
                threads=backend.default_threads(),
                store=folder / "fits",
                folder=job,
            )
            paths += job.glob("*.parquet")
    return paths


def _read_fit(path: Path, scores: dict[str, Any], builders: dict[str, Builder | None]) -> Fitted:
    """Return the fit that one row of scores describes. `path` is its predictions' file."""
    name, seed = scores["model"], scores["seed"]
    model = load_model(path.with_suffix("") / f"{name}_{seed}.npz", builders[name])
    predictions = to_frame(read_predictions(path)).rename(columns={f"{name}.{seed}": "predicted"})
    return Fitted(model, scores, predictions[["aggregate", "truth", "predicted"]])
