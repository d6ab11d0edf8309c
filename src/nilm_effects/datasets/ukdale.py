"""UK-DALE (Kelly and Knottenbelt, doi:10.1038/sdata.2015.7)."""

from nilm_effects.config import Source
from nilm_effects.datasets import House, apart, labelled
from nilm_effects.datasets.channels import Channel
from nilm_effects.names import AGGREGATE

houses = labelled.houses


def _stored(source: Source, house: House) -> list[apart.Stored]:
    """`mains.dat` has active power, and so is preferred to the clamp's channel."""
    mains = [
        apart.Stored(Channel(("mains", "mains.dat"), AGGREGATE), labelled.reader(source, file))
        for file in house.files
        if file.name.lower() == "mains.dat" and file.stat().st_size
    ]

    def described(number: int, channel: Channel) -> Channel:
        if channel.name != AGGREGATE:
            return channel
        return channel._replace(name=None if mains else AGGREGATE, power="apparent")

    return mains + labelled.stored(source, house, described)


_reader = apart.Reader(_stored)
meters, read = _reader.meters, _reader.read
