"""Chooses each house's donor, so that no two houses share one if there are enough donors."""

from collections.abc import Collection, Iterable

from nilm_effects.preprocessing.factors.home import seed_of


def shuffled(houses: Iterable[str], *salt: object) -> list[str]:
    """Return the houses in a random order, in which a new house does not reorder the others."""
    return sorted(houses, key=lambda house: seed_of(house, *salt))


def find_partners(houses: Collection[str], steps: int) -> dict[str, str]:
    """Put the houses in a random ring, and return the house that is `steps` after each."""
    ring = shuffled(houses)
    return {house: ring[(place + steps) % len(ring)] for place, house in enumerate(ring)}


def find_donors(
    houses: Iterable[str], donors: Collection[str], in_same_dataset: bool
) -> dict[str, str]:
    """Return a donor for each house that can have one. No house is its own donor."""
    ring = shuffled(donors)
    if not ring:
        return {}
    found = find_partners(donors, 1) if in_same_dataset else {}
    others = shuffled(house for house in houses if house not in found)
    found |= {house: ring[place % len(ring)] for place, house in enumerate(others)}
    return {house: donor for house, donor in found.items() if not in_same_dataset or house != donor}
