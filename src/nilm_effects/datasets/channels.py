"""From a house's channels, and what the config says of them, to its meters."""

from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from nilm_effects import limits, names
from nilm_effects.config import ChannelRule, Source
from nilm_effects.config.fields import WATTS_PER_UNIT
from nilm_effects.datasets import House
from nilm_effects.errors import UserError, suggest


class Channel(NamedTuple):
    """A column or a file of one meter's readings, as its format knows it."""

    ids: tuple[str, ...]  # by which the config may name it
    name: str | None  # of what it meters; None is not read
    leg_of: Hashable = None  # channels that share this are summed
    unit: str | None = None  # where the file states it
    power: str = "active"

    @property
    def known_as(self) -> list[str]:
        return list(filter(None, [*self.ids, self.name]))


class Leg(NamedTuple):
    channel: int  # its position
    watts_per_unit: float


def rules_of(
    source: Source, house: House, channels: Iterable[Channel], path: Path
) -> dict[str, ChannelRule]:
    """The config's `channels` for this house. One for `all` may name a channel that it lacks."""
    ids = list(dict.fromkeys(name for channel in channels for name in channel.known_as))
    known, own = set(map(names.key, ids)), source.channels.get(names.house_key(house.name), {})
    for part in (part.strip() for named in own for part in _parts(named, known)):
        if names.key(part) not in known:
            raise UserError(
                f"{path}: `channels` names '{part}', which is not there. {suggest(part, ids)}"
            )
    for_all = source.channels.get("all", {})
    return {named: rule for named, rule in for_all.items() if named not in own} | own


def assign(
    source: Source,
    rules: dict[str, ChannelRule],
    channels: Sequence[Channel],
    path: Path,
    in_order: bool = False,
) -> dict[str, list[Leg]]:
    """Each meter's legs. A second one of a kind is `kind_2`.

    The first of a kind is one that the config names, or the first `in_order`.
    """
    limits.require_columns(path, len(channels))
    channels, keys = list(channels), [set(map(names.key, channel.known_as)) for channel in channels]
    named: set[int] = set()
    for ids, rule in rules.items():
        parts = _parts(ids, set().union(*keys))
        found = [[at for at, own in enumerate(keys) if names.key(part) in own] for part in parts]
        for at in (at for places in found for at in places) if all(found) else ():
            channel = channels[at]._replace(unit=rule.unit or channels[at].unit)
            if rule.name is not None:
                named.add(at)
                name = names.meter_name(rule.name) or None
                channel = channel._replace(name=name, leg_of=ids if len(parts) > 1 else None)
            channels[at] = channel

    overridden = any(channels[at].name == names.AGGREGATE for at in named)
    groups: dict[Hashable, list[int]] = {}
    for at in sorted(range(len(channels)), key=lambda at: not in_order and at not in named):
        name, leg_of = channels[at].name, channels[at].leg_of
        if name and (at in named or name != names.AGGREGATE or not overridden):
            groups.setdefault((name, at if leg_of is None else (leg_of,)), []).append(at)
    kinds = [channels[places[0]].name or "" for places in groups.values()]
    if kinds.count(names.AGGREGATE) != 1:
        cause = "two channels are" if names.AGGREGATE in kinds else "no channel is"
        raise UserError(
            f"{path}: {cause} the aggregate. Name one with `channels` (or --channel). Legs to be "
            "summed are written `a + b` there, or titled aggregate_1 and aggregate_2."
        )
    meters = zip(_numbered(kinds), groups.values(), strict=True)
    return {
        meter: [Leg(at, WATTS_PER_UNIT[channels[at].unit or source.unit]) for at in places]
        for meter, places in sorted(meters, key=lambda m: (m[0] != names.AGGREGATE, m[1]))
    }


def powers(meters: dict[str, list[Leg]], channels: Sequence[Channel]) -> dict[str, str]:
    """The kind of power that each meter has."""
    return {
        meter: " and ".join(sorted({channels[leg.channel].power for leg in legs}))
        for meter, legs in meters.items()
    }


def _numbered(kinds: list[str]) -> list[str]:
    taken, found = set(map(names.key, kinds)), dict[str, str]()
    for kind in kinds:
        name, count = kind, 1
        while names.key(name) in (taken if count > 1 else found):
            count += 1
            name = f"{kind}_{count}"
        taken.add(names.key(name))
        found[names.key(name)] = name
    return list(found.values())


def _parts(named: str, known: set[str]) -> list[str]:
    is_sum = "+" in named and all(names.key(part) in known for part in named.split("+"))
    return named.split("+") if is_sum or names.key(named) not in known else [named]
