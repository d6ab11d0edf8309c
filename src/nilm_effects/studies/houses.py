"""Chooses the houses of a data set that a study uses, and checks the appliances that it names."""

from collections.abc import Iterable, Mapping
from itertools import chain

from nilm_effects import names
from nilm_effects.activations import require_known_appliances
from nilm_effects.config.datasets import Dataset
from nilm_effects.datasets import HouseFiles, find_house, format_of
from nilm_effects.datasets.load import houses_of
from nilm_effects.errors import UserError, suggest


class Houses:
    """The houses of a data set. Each one that the study chooses is added to `used`."""

    def __init__(self, dataset: Dataset, used: dict[str, HouseFiles]) -> None:
        self.dataset, self.used = dataset, used
        self.where = str(dataset.path or "the simulation")
        self.present = houses_of(dataset)
        self.meters: dict[str, list[str]] = {}

    def choose(self, appliance: str, wanted: list[str] | None) -> list[str]:
        """Return the `wanted` houses, or by default all that meter this appliance."""
        houses = [
            find_house(name, self.present, self.where) for name in wanted or ()
        ] or self.present
        meters = {house.name: self.meters_of(house) for house in houses}
        metering = find_metering(appliance, meters, self.where)
        # A house that was named stays in, so that the report can say why it has no score.
        chosen = {house.name: house for house in houses if wanted or house.name in metering}
        self.used |= chosen
        return sorted(chosen, key=names.natural)

    def meters_of(self, house: HouseFiles) -> list[str]:
        if house.name not in self.meters:
            inventory = format_of(self.dataset).inventory(self.dataset, house)
            self.meters[house.name] = list(inventory.meters)
        return self.meters[house.name]

    def metering(self, appliance: str) -> set[str]:
        """Return every house of the data set that meters this appliance, without choosing it."""
        meters = {house.name: self.meters_of(house) for house in self.present}
        return find_metering(appliance, meters, self.where)

    def check_appliances(self, key: str, appliances: Iterable[str]) -> None:
        require_known_appliances(key, appliances, names.appliances(chain(*self.meters.values())))


def find_metering(appliance: str, meters: Mapping[str, Iterable[str]], where: str) -> set[str]:
    """Return the houses that meter an appliance, or raise an error that starts with `where`."""
    plugs = {house: names.appliances(own) for house, own in meters.items()}
    metering = {house for house, own in plugs.items() if names.find_meter(appliance, own)}
    if not metering:
        known = sorted(set(chain(*plugs.values())))
        raise UserError(
            f"{where}: none of the houses meters '{appliance}'. {suggest(appliance, known)}"
        )
    return metering


def unify_spelling(appliances: Iterable[str]) -> list[str]:
    """Return each appliance as the study first spells it."""
    spellings: dict[str, str] = {}
    return [spellings.setdefault(names.key(appliance), appliance) for appliance in appliances]
