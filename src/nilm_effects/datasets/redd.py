"""REDD's low-frequency release (Kolter and Johnson, SustKDD 2011)."""

import re
from collections import Counter
from collections.abc import Iterator

from nilm_effects.config import Source
from nilm_effects.datasets import House, Readings, apart, labelled
from nilm_effects.datasets.channels import Channel
from nilm_effects.names import AGGREGATE

# Channels with one label are the legs of one appliance, unless they are circuits like these.
SEPARATE = re.compile("light|outlet|gfi|electronics|subpanel|smoke|misc")
DEAD = {("1", 19, "washer_dryer")}

houses = labelled.houses


def meters(source: Source, house: House) -> dict[str, str]:
    return apart.meters(source, house, _stored(source, house))


def read(source: Source, house: House) -> Iterator[Readings]:
    return apart.read(source, house, _stored(source, house))


def _stored(source: Source, house: House) -> list[apart.Stored]:
    uses = Counter(labelled.labels(house).values())

    def described(number: int, channel: Channel) -> Channel:
        label = channel.ids[-1]
        if (house.name, number, channel.name) in DEAD:
            return channel._replace(name=None)
        return channel._replace(
            leg_of=label if uses[label] > 1 and not SEPARATE.search(label.lower()) else None,
            power="apparent" if channel.name == AGGREGATE else "active",
        )

    return labelled.stored(source, house, described)
