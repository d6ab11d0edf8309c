"""Defines the types of config values, the spellings that they accept, and their error messages."""

import re
from collections.abc import Collection, Mapping
from datetime import UTC, date, datetime
from typing import Annotated, Any, TypeVar
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from nilm_effects import names
from nilm_effects.errors import UserError, suggest
from nilm_effects.io.dates import dates
from nilm_effects.io.units import parse_unit


def one_of(valid: Collection[str], what: str) -> AfterValidator:
    """Return a validator that accepts one of `valid` in any case. `what` names it in an error."""

    def check(value: str) -> str:
        if value.lower() not in valid:
            raise ValueError(f"there is no {what} '{value}'. {suggest(value, valid)}")
        return value.lower()

    return AfterValidator(check)


def zone(name: str) -> str:
    """Return the name of a time zone, or raise an error that suggests the nearest one."""
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        nearest = suggest(name, sorted(available_timezones())).partition("Choose")[0]
        raise ValueError(
            f"there is no time zone '{name}'. {nearest}Use a name such as Europe/London or UTC."
        ) from None


def _parse_unit(name: str) -> str:
    unit = parse_unit(name)
    if unit is None or unit.quantity == "other":
        raise ValueError(
            f"'{name}' is not a unit of power or energy that we know. Use one such as W, kW, mW, "
            "VA, Wh or kWh."
        )
    return unit.symbol


def _parse_date(value: object) -> object:
    """Convert a date in any unambiguous spelling to ISO 8601."""
    if isinstance(value, int | float):
        raise ValueError(f"{value} is not a date. Write it as 2014-06-01.")
    if isinstance(value, str) and len(meanings := set(dates(value).values())) > 1:
        raise ValueError(f"'{value}' is ambiguous: day or month first? Write it as 2014-06-01.")
    value = meanings.pop() if isinstance(value, str) and meanings else value
    if isinstance(value, date) and not 1700 < value.year < 2260:
        raise ValueError(f"{value} is not between the years 1700 and 2260. Check the year.")
    return value.isoformat() if isinstance(value, date) else value


def _as_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _drop_repeats(values: list[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


def nine_digits(period_s: float) -> float:
    """Round a period to nine digits, so that it is unchanged after being written as text."""
    return float(f"{period_s:.9g}")


def all_is_none(value: object) -> object:
    """Convert the word `all` to None."""
    return None if str(value).lower() == "all" else value


def all_or_listed(value: object) -> object:
    """Convert true to `["all"]`, false to an empty list, and a single value to a list."""
    return ["all"] if value is True else _as_list(value or [])


def by_term(value: object) -> object:
    """Convert a single value to a mapping that applies it to all terms."""
    return value if isinstance(value, Mapping) else {"all": value}


def _not_zero(percent: float) -> float:
    if percent == 0:
        raise ValueError("no study can detect an effect of 0%. Give the least that would matter.")
    return percent


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("a number is needed here, not true or false.")
    return value


def _merge(old: object, new: object) -> object:
    """Merge two values of a key that is spelt in two ways, as Snakemake merges configs."""
    if not isinstance(old, Mapping) or not isinstance(new, Mapping):
        return new
    return {**old, **{key: _merge(old.get(key), value) for key, value in new.items()}}


def with_kind(study: object) -> object:
    """Put a study's `kind` key and its value in lower case, so that Pydantic can dispatch on it."""
    if not isinstance(study, Mapping):
        return study
    kinds = [str(value).lower() for key, value in study.items() if str(key).lower() == "kind"]
    rest = {key: value for key, value in study.items() if str(key).lower() != "kind"}
    return rest | {"kind": kinds[-1]} if kinds else rest


def _require_odd(window: int) -> int:
    if window % 2 == 0:
        raise ValueError(f"`window` must be odd, to have a centre. Use {window + 1}.")
    return window


def _check_import_path(path: str) -> str:
    parts = re.split("[.:]", path)
    if len(parts) < 2 or not all(part.isidentifier() for part in parts):
        raise ValueError(f"'{path}' is not an import path. Write it as my_module.my_name.")
    return path


T = TypeVar("T")
Listed = Annotated[list[T], BeforeValidator(_as_list), AfterValidator(_drop_repeats)]
NonEmptyList = Annotated[
    list[T], BeforeValidator(_as_list), Field(min_length=1), AfterValidator(_drop_repeats)
]
Integer = Annotated[int, BeforeValidator(_not_boolean)]
Positive = Annotated[float, BeforeValidator(_not_boolean), Field(gt=0)]
NotNegative = Annotated[float, BeforeValidator(_not_boolean), Field(ge=0)]
AdaptDays = Annotated[NotNegative, Field(le=36_600)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
Period = Annotated[Positive, Field(ge=0.001, le=31 * 86400), AfterValidator(nine_digits)]
Seed = Annotated[Integer, Field(ge=0, lt=2**31)]
Label = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$", max_length=100)]
Appliance = Annotated[str, AfterValidator(names.meter_name)]
Instant = Annotated[
    datetime,
    BeforeValidator(_parse_date),
    AfterValidator(lambda t: t.astimezone(UTC) if t.tzinfo else t.replace(tzinfo=UTC)),
]
AllOrNames = Annotated[NonEmptyList[str] | None, BeforeValidator(all_is_none)]
TargetPct = Annotated[
    float, BeforeValidator(_not_boolean), Field(gt=-100), AfterValidator(_not_zero)
]
ModelName = Annotated[Label, AfterValidator(str.lower)]
Window = Annotated[Integer, Field(ge=3, le=1023), AfterValidator(_require_odd)]
ImportPath = Annotated[str, AfterValidator(_check_import_path)]
UnitName = Annotated[str, AfterValidator(_parse_unit)]


class Strict(BaseModel):
    """A frozen section of the config, in which an unknown key is an error."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _normalise_spelling(cls, data: object) -> object:
        """Accept keys and choices in any case, and a decimal comma in a single number."""
        if not isinstance(data, Mapping):
            return data
        fields, found = {names.key(name): name for name in cls.model_fields}, dict[str, object]()
        for written, value in data.items():
            if (name := fields.get(names.key(str(written)))) is None:
                choices = suggest(str(written), cls.model_fields)
                raise ValueError(f"unknown key '{written}'. {choices}")
            kind = str(cls.model_fields[name].annotation)
            if isinstance(value, str) and "Literal" in kind and "list" not in kind:
                value = names.snake(value)
            elif isinstance(value, str) and "float" in kind and "list" not in kind:
                value = re.sub(r"^(\d+),(?=\d\d?$)|^(0),", r"\1\2.", value)
            found[name] = _merge(found.get(name), value)
        return found


M = TypeVar("M", bound=BaseModel)


def validated(model: type[M], values: Mapping[str, Any], origin: str) -> M:
    """Return `values` as a `model`, or raise an error that names `origin` and each wrong key."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        lines = (f"{origin}: {describe_error(problem)}" for problem in error.errors())
        raise UserError("\n".join(lines)) from None


def describe_error(error: Mapping[str, Any]) -> str:
    """Return one of Pydantic's errors as the path of the key and a plain sentence."""
    path = [str(part) for part in error["loc"] if part != "[key]"]
    if path[:1] == ["studies"]:
        del path[2:3]  # Pydantic puts the study's kind into the path
    match error["type"]:
        case "value_error":
            cause = str(error["ctx"]["error"])
        case "missing":
            cause = "this key is needed. Add it."
        case "union_tag_not_found" | "union_tag_invalid":
            cause = "set `kind` to households, experiment, requirements or published."
        case "string_pattern_mismatch":
            cause = "a name starts with a letter and has only letters, digits, _ and -."
        case _:
            cause = f"{error['msg']} (got {error['input']!r:.60})."
    return f"{'.'.join(path)}: {cause}" if path else cause
