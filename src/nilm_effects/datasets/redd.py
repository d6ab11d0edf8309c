"""REDD's low-frequency release (Kolter and Johnson, SustKDD 2011)."""

import re
from collections import Counter

from nilm_effects.config import Source
from nilm_effects.datasets import House, apart, labelled
from nilm_effects.datasets.channels import Channel
from nilm_effects.names import AGGREGATE

# Channels with one label are the legs of one appliance, unless they are circuits like these.
SEPARATE = re.compile("light|outlet|gfi|electronics|subpanel|smoke|misc")
DEAD = {("1", 19, "washer_dryer")}

houses = labelled.houses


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


_reader = apart.Reader(_stored)
meters, read = _reader.meters, _reader.read
