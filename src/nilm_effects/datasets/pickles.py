"""Plain data out of a pickle, without running anything that it names."""

import io
import pickle
import pickletools
from typing import Any

LONGEST = 2**24  # bytes


class Inert:
    """Stands in for every class and function that a pickle asks for, such as a date."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        return type("Inert", (Inert,), {})  # a new one each time, as a pickle may alter it


def loads(data: bytes) -> Any:
    """Raises ValueError for what is not a whole pickle."""
    try:
        if len(data) > LONGEST:
            raise ValueError("it is too long")
        for operation, argument, _ in pickletools.genops(data):
            # The unpickler would make room for any number of them.
            if "PUT" in operation.name and int(argument or 0) > len(data):
                raise ValueError("it numbers more objects than it holds")
        return _Unpickler(io.BytesIO(data), encoding="latin1").load()
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise ValueError(f"its metadata is damaged: {error!s:.100}") from None
