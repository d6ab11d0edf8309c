"""The options that several subcommands share. Importing this is quick, for the sake of `--help`."""

from collections.abc import Callable
from functools import partial, wraps
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from nilm_effects.errors import UserError

if TYPE_CHECKING:
    from nilm_effects.config import Dataset
    from nilm_effects.config.fields import M

DatasetAt = Callable[[Path], "Dataset"]


def _dataset(
    path: Path,
    format: Annotated[str | None, Option(help="[default: found from the files]")] = None,
    timezone: Annotated[str | None, Option(help="Of stamps with no offset. [default: UTC]")] = None,
    date_order: Annotated[
        str | None, Option(help="day_first, month_first or year_first, for dates like 03/02/2015.")
    ] = None,
    decimal: Annotated[str | None, Option(help="point or comma, for numbers like 1,250.")] = None,
    unit: Annotated[str | None, Option(help="W, kW or mW, if not titled. [default: W]")] = None,
    channel: Annotated[
        list[str] | None, Option(metavar="CHANNEL=NAME", help="What it meters: Power=aggregate.")
    ] = None,
) -> "Dataset":
    from nilm_effects.config import Dataset
    from nilm_effects.datasets.recognise import recognise

    rules = pairs_of(channel, "a channel as CHANNEL=NAME, such as Power=aggregate")
    return validated_options(
        Dataset,
        path=path,
        format=format or recognise(path),
        timezone=timezone,
        date_order=date_order,
        decimal=decimal,
        unit=unit,
        channels=rules and {"all": rules},
    )


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the options above. Its first argument gets what applies them to a path."""
    _, *own = signature(command).parameters.values()
    _, *shared = signature(_dataset).parameters.values()

    @wraps(command)
    def with_options(**given: Any) -> None:
        command(
            partial(_dataset, **{option.name: given.pop(option.name) for option in shared}), **given
        )

    vars(with_options)["__signature__"] = signature(command).replace(parameters=[*own, *shared])
    with_options.__annotations__ = {option.name: option.annotation for option in (*own, *shared)}
    return with_options


def validated_options(model: "type[M]", **options: object) -> "M":
    """An option that was not given has the config's default."""
    from nilm_effects.config.fields import validated

    return validated(model, {k: v for k, v in options.items() if v is not None}, "options")


def pairs_of(given: list[str] | None, how: str) -> dict[str, str] | None:
    pairs = [pair.rpartition("=") for pair in given or ()]
    if not all(key for key, _, _ in pairs):
        raise UserError(f"options: write {how}.")
    return {key: value for key, _, value in pairs} or None
