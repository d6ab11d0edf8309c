"""This stage collects the training jobs' outputs into a study's `predictions/` and `models/`."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from nilm_effects.files import atomic_write, link, remove
from nilm_effects.models import archive
from nilm_effects.models.saved import HeldOutEnergy
from nilm_effects.names import natural, slug
from nilm_effects.preprocessing.metadata import PredictionMetadata
from nilm_effects.preprocessing.predictions import (
    ALL_HOUSES,
    Predictions,
    name_predictions,
    read_prediction_metadata,
    read_predictions,
)


def run(
    targets: list[tuple[str, str, float]],
    order: list[str],
    folders: list[Path],
    predictions: Path,
    models: Path,
) -> None:
    """Write one file per target and variant, in the order of `targets` and of the models."""
    found: dict[tuple[str, str, float], dict[str, list[Path]]] = defaultdict(dict)
    for path in (path for folder in folders for path in sorted(folder.glob("*.parquet"))):
        metadata = read_prediction_metadata(path)
        period_s = metadata.get("variant", metadata)["period_s"]
        variants = found[metadata["house"], metadata["appliance"], period_s]
        variants.setdefault(_name_variant(metadata), []).append(path)

    held_out, place = defaultdict(list), 0
    with atomic_write(predictions) as predicted, atomic_write(models) as saved:
        for house, appliance, period_s in targets:
            variants = found[house, appliance, period_s]
            for suffix in sorted(variants, key=natural):
                joined = _join(variants[suffix], order)
                joined.metadata["place"], place = place, place + 1
                stem = name_predictions(house, appliance, period_s)
                joined.write(predicted / f"{stem}{suffix}.parquet")
                stem = name_predictions(ALL_HOUSES, appliance, period_s)
                for fit in joined.metadata["fits"]:
                    if "adaptation" not in fit:
                        name = f"{stem}_{fit['model']}_{fit['seed']}.npz"
                        held_out[name].append(_measure_energy(joined, fit["column"]))
        saved.mkdir()
        for folder in folders:
            for model in folder.glob("models/*/*.npz"):
                name = model.relative_to(folder / "models").as_posix()
                if name in held_out:
                    stored, weights = archive.read(model)
                    energies = [energy.model_dump() for energy in held_out[name]]
                    archive.write(saved / name, stored | {"held_out": energies}, weights)
                else:
                    link(model, saved / name)
    _remove_earlier_jobs(folders)


def _name_variant(metadata: PredictionMetadata) -> str:
    """Return the end of a file's name, which is empty for an unchanged house."""
    if not (variant := metadata.get("variant")):
        return ""
    partner = f"_{variant['partner']}" if variant["partner"] else ""
    return f"_{slug(variant['factor'])}_{slug(variant['level'])}{partner}"


def _join(paths: list[Path], order: list[str]) -> Predictions:
    """Join the predictions that several models and seeds made for the same rows."""
    parts = list(map(read_predictions, paths))
    fits = [fit for part in parts for fit in part.metadata["fits"]]
    fits.sort(key=lambda fit: (order.index(fit["model"]), fit["seed"]))
    columns = {name: values for part in parts for name, values in part.power_w.items()}
    names = ["aggregate", "truth", *(fit["column"] for fit in fits)] if fits else []
    metadata = parts[0].metadata
    metadata["fits"] = fits
    return Predictions(parts[0].time_ns, {name: columns[name] for name in names}, metadata)


def _measure_energy(predictions: Predictions, column: str) -> HeldOutEnergy:
    metadata, hours = predictions.metadata, predictions.metadata["period_s"] / 3600
    true_kwh, predicted_kwh = (
        float(np.sum(predictions.power_w[name], dtype="float64")) * hours / 1000
        for name in ("truth", column)
    )
    return HeldOutEnergy(
        house=metadata["house"],
        appliance=metadata["appliance"],
        days=len(predictions.time_ns) * hours / 24,
        true_kwh=true_kwh,
        predicted_kwh=predicted_kwh,
    )


def _remove_earlier_jobs(folders: list[Path]) -> None:
    """Delete the outputs of jobs that an earlier config had. The cache still has their fits."""
    current = set(folders)
    for path in list(folders[0].parents[1].glob("*/*")):
        if path.with_suffix("") not in current and path.stem.isalnum():
            remove(path)
