"""Finds the records in what wraps them, and rewrites their rarer shapes as the usual ones."""

from collections.abc import Iterator
from typing import Any

from nner_jax.errors import InputError, brief
from nner_jax.formats.fields import Record, listed
from nner_jax.formats.reading import Reading
from nner_jax.formats.records import texts
from nner_jax.formats.records.spans import TOKEN_LABELS, is_span, is_span_like
from nner_jax.formats.records.stream import Placed
from nner_jax.formats.records.texts import TEXT_KEYS
from nner_jax.formats.tags import TAG, is_typed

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


def normalised(record: Record, reading: Reading) -> Record:
    changed: Record = {}
    for key, value in record.items():
        if key in ("tokens", "sentences", "entities") and _is_count(value):
            key += "_count"
        elif key.lower() in ("tokens", "ner_tags") and key.lower() not in record:
            key = key.lower() if isinstance(value, list) and "text" not in record else key
        elif isinstance(value, dict) and is_span(value):
            value = _by_item(value)
        elif key.endswith(".responses"):
            value = _last_submitted(listed(record, key), listed(record, f"{key}.status"))
        elif key == "tokens" and _are_entities(value):
            key = "spans" if "spans" not in record else key
        changed[key] = value
    return changed if reading.purpose == "texts" else _with_tokens(changed)


def _is_count(value: Any) -> bool:
    return type(value) in (int, float) or (type(value) is str and not value.strip("0123456789. "))


def _by_item(columns: Record) -> Any:
    """Hugging Face writes a list of objects as an object of lists."""
    sizes = {len(column) if isinstance(column, list) else None for column in columns.values()}
    if None in sizes or len(sizes) > 1:
        return columns
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _last_submitted(responses: list[Any], statuses: list[Any]) -> Any:
    """Argilla has one for each annotator."""
    pairs = zip(responses, statuses or ["submitted"] * len(responses), strict=False)
    return [None, *(response for response, status in pairs if status == "submitted")][-1]


def _are_entities(tokens: Any) -> bool:
    """Some tools list only the entities there. Real tokens would have an O among them."""
    if not (tokens and isinstance(tokens, list) and all(map(is_span, tokens))):
        return False
    labels = (next(filter(None, map(token.get, TOKEN_LABELS)), "O") for token in tokens)
    return not any(TAG.fullmatch(str(label)) for label in labels)


def _with_tokens(record: Record) -> Record:
    """A sentence with a tag for each of its words."""
    tags = [x for x in record.values() if type(x) is list and x and (x[0] == "O" or is_typed(x[0]))]
    if tags and not record.keys() & {"tokens", "words", "entities"}:
        for key, text in record.items():
            if key.lower() in TEXT_KEYS and type(text) is str and len(text.split()) == len(tags[0]):
                return record | {key: text.split(), "tokens": text.split()}
    return record
