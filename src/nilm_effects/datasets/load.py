"""One house, from its files to the cache."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nilm_effects.config import Source
from nilm_effects.datasets import House, cache, find_house, format_of, is_simulated
from nilm_effects.errors import UserError, suggest
from nilm_effects.names import house_key


def load(source: Source, house: House, path: Path, hashed: bool = True) -> cache.Cache:
    reader = format_of(source)
    powers = reader.meters(source, house)
    with ThreadPoolExecutor(1) as pool:
        digests = {str(file): pool.submit(sha256, file) for file in house.contents() if hashed}

        def about() -> dict[str, Any]:
            return {
                "house": house.name,
                "origin": str(house.origin),
                "simulated": is_simulated(source),
                "powers": powers,
                "sha256": {file: digest.result() for file, digest in digests.items()},
            }

        cache.write(reader.read(source, house), list(powers), about, path)
    return cache.Cache(path)


@contextmanager
def loaded(source: Source, house: House) -> Iterator[cache.Cache]:
    """For a command that keeps no cache."""
    with TemporaryDirectory() as folder:
        yield load(source, house, Path(folder, "readings.arrow"), hashed=False)


def houses_of(source: Source) -> list[House]:
    """Provided that each rule of `channels` is about some house and channel."""
    reader, where = format_of(source), str(source.path or "the simulation")
    houses = reader.houses(source)
    for name in source.channels.keys() - {"all"}:
        find_house(name, houses, f"`channels` of {where}")
    for named, rule in source.channels.get("all", {}).items():
        for house in houses:  # as a house's own, a rule must match
            own = source.channels | {
                house_key(house.name): source.channels.get(house_key(house.name), {})
                | {named: rule}
            }
            try:
                reader.meters(source.model_copy(update={"channels": own}), house)
                break
            except UserError:
                if house is houses[-1]:
                    raise
    return houses


def one_house(source: Source, name: str | None) -> House:
    houses = houses_of(source)
    if name is None and len(houses) > 1:
        choices = suggest("", (house.name for house in houses))
        raise UserError(
            f"{source.path}: this holds {len(houses)} houses. Name one with --house. {choices}"
        )
    return find_house(name, houses, str(source.path)) if name else houses[0]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
