"""Stage: the training jobs' folders to a study's `predictions/` and `models/`."""

from collections import defaultdict
from pathlib import Path

from nilm_effects.files import link, whole
from nilm_effects.names import slug
from nilm_effects.signals.series import Series, read_about, read_series


def run(
    targets: list[tuple[str, str, float]],
    order: list[str],
    folders: list[Path],
    predictions: Path,
    models: Path,
) -> None:
    """`targets` and the models' `order` are those of the config, which the scores follow."""
    found = defaultdict(list)
    for path in (path for folder in folders for path in folder.glob("*.parquet")):
        about = read_about(path)
        found[about["house"], about["appliance"], about["period_s"]].append(path)

    with whole(predictions) as predicted, whole(models) as kept:
        kept.mkdir()
        for place, (house, appliance, period_s) in enumerate(targets):
            paths = found[house, appliance, period_s]
            stem = f"{slug(house)}/{slug(appliance)}_{slug(period_s)}s"
            parts = list(map(read_series, paths))
            fits = [fit for part in parts for fit in part.about["fits"]]
            fits.sort(key=lambda fit: (order.index(fit["model"]), fit["seed"]))
            power_w = {name: values for part in parts for name, values in part.power_w.items()}
            about = parts[0].about | {"fits": fits, "place": place}
            Series(parts[0].time_ns, power_w, about).write(predicted / f"{stem}.parquet")
            for model in (model for path in paths for model in path.with_suffix("").glob("*.npz")):
                link(model, kept / f"{stem}_{model.name}")


def predictions_in(folder: Path) -> list[Path]:
    """In the study's order."""
    return sorted(folder.glob("*/*.parquet"), key=lambda path: read_about(path)["place"])
