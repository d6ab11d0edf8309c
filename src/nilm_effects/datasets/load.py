"""One house, from its files to the cache."""

import hashlib
from pathlib import Path

from nilm_effects.config import Source
from nilm_effects.datasets import House, cache, format_of, is_simulated


def load(source: Source, house: House, path: Path) -> cache.Cache:
    reader, files = format_of(source), house.files
    origin = files[0] if len(files) == 1 else files[0].parent if files else None
    about = {
        "house": house.name,
        "origin": str(origin or f"simulated house {house.name}"),
        "simulated": is_simulated(source),
        "sha256": {str(file): sha256(file) for file in house.contents()},
    }
    cache.write(reader.read(source, house), reader.meters(source, house), about, path)
    return cache.Cache(path)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
