"""Finds the records in what wraps them."""

from collections.abc import Iterator
from typing import Any

from nner_jax.errors import InputError, brief
from nner_jax.formats.fields import listed
from nner_jax.formats.records import texts
from nner_jax.formats.records.spans import is_span, is_span_like
from nner_jax.formats.records.stream import Placed

_USUAL = ("data", "documents", "examples", "items", "records", "rows", "tasks")
_NO_RECORDS = ("passages", "sentences", "sents", "tokens", "entities", "spans", "ents", "labels")


def unwrapped(place: str, value: Any, levels: int = 3) -> Iterator[Placed]:
    """A pair as an object; the records in a wrapping object; or else the object itself."""
    if isinstance(value, list) and len(value) == 2 and isinstance(value[0], str):
        spans = value[1] if isinstance(value[1], dict) else {"entities": value[1]}
        value = spans | {"text": value[0]}
    if not isinstance(value, dict):
        raise InputError(f"{place}: expected a JSON object, and found {brief(value)}.")
    if "text" not in value and any(map(_is_piece, listed(value, "data"))):
        raise InputError(f"{place}: its text comes in pieces, as Snips has it. Give offsets.")
    has_text = not levels or "text" in value or isinstance(value.get("data"), str | dict)
    lists = {} if has_text else {key: x for key, x in value.items() if isinstance(x, list) and x}
    wrapped = [key for key, inner in lists.items() if is_record(key, inner[0])]
    if not wrapped or texts.token_key(value):
        yield place, value
        return
    for key in wrapped:
        for number, inner in enumerate(lists[key], start=1):
            if inner is not None:  # As an annotator leaves a skipped text.
                yield from unwrapped(f"{place}, {key} {number}", inner, levels - 1)


def _is_piece(item: Any) -> bool:
    return isinstance(item, dict) and item.keys() - {"slot_name"} == {"text", "entity"}


def is_record(key: str, item: Any) -> bool:
    """Whether an array under `key` that starts with `item` holds records, and not parts of one."""
    if key in _NO_RECORDS and not (isinstance(item, dict) and is_span_like([*item.values()])):
        return False
    if isinstance(item, list):
        return len(item) == 2 and isinstance(item[0], str) and isinstance(item[1], dict)
    if not isinstance(item, dict) or is_span(item):
        return False
    if "result" in item or "value" in item:  # One annotator's version.
        return False
    lists = [value for value in item.values() if isinstance(value, list)]
    if key in _USUAL or "passages" in item or texts.token_key(item):
        return True
    if any(map(is_span_like, lists)):
        return True
    is_name = not lists and is_span_like(item, levels=0)  # An entity without offsets.
    return not is_name and any(isinstance(item.get(name), str | dict) for name in texts.TEXT_KEYS)
