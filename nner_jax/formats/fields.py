"""Typed access to a JSON record, with errors that name the place and the field."""

from typing import Any

from nner_jax.core.errors import brief
from nner_jax.formats.checks import Source

Record = dict[str, Any]
_NAMES = {list: "a list", dict: "an object", str: "a string", object: "a value"}


def field(record: Any, key: str, kind: type, source: Source) -> Any:
    if not isinstance(record, dict) or key not in record:
        raise source.error(f'expected an object with "{key}", and found {brief(record)}.')
    if not isinstance(record[key], kind):
        raise source.error(f'"{key}" is {brief(record[key])}, but must be {_NAMES[kind]}.')
    return record[key]


def fields(record: Any, keys: str, source: Source) -> list[Any]:
    """The values of the space-separated `keys`."""
    return [field(record, key, object, source) for key in keys.split()]


def items(record: Record, key: str, source: Source) -> list[Any]:
    """A list that may be absent or null."""
    return [] if record.get(key) is None else list(field(record, key, list, source))


def row(value: Any, meaning: str, source: Source) -> list[Any]:
    """A list with one value for each comma-separated name in `meaning`."""
    if not isinstance(value, list) or len(value) != len(meaning.split(",")):
        raise source.error(f"expected [{meaning}], and found {brief(value)}.")
    return value


def list_under(record: Record, key: str) -> list[Any]:
    """The value if it is a list, and otherwise nothing."""
    value = record.get(key)
    return value if isinstance(value, list) else []


def first_item(record: Record, key: str) -> Any:
    """The first item of a list, or None if there is none."""
    return next(iter(list_under(record, key)), None)
