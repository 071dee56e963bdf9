"""Finds the records in what wraps them, and rewrites their rarer shapes as the usual ones."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from nner_jax.core.errors import InputError, brief
from nner_jax.formats.fields import Record, first_item, list_under
from nner_jax.formats.reading import TEXT_KEYS, Reading
from nner_jax.formats.records import texts
from nner_jax.formats.records.roles import TOKEN_LABELS, is_span, is_span_like
from nner_jax.formats.records.spans import finished_annotations
from nner_jax.formats.streams.json_values import Placed
from nner_jax.formats.tags import TAG, is_typed

_USUAL = ("data", "documents", "examples", "items", "records", "rows", "tasks")
_NO_RECORDS = ("passages", "sentences", "sents", "tokens", "entities", "spans", "ents", "labels")


def unwrapped(place: str, value: Any, levels: int = 3) -> Iterator[Placed]:
    """A pair as an object; the records in a wrapping object; or else the object itself."""
    if isinstance(value, list) and len(value) == 2 and isinstance(value[0], str):
        text, spans = value
        value = (spans if isinstance(spans, dict) else {"entities": spans}) | {"text": text}
    if not isinstance(value, dict):
        raise InputError(f"{place}: expected a JSON object, and found {brief(value)}.")
    if "text" not in value and any(map(_is_piece, list_under(value, "data"))):
        raise InputError(f"{place}: its text comes in pieces, as Snips has it. Give offsets.")
    wrapped = _keys_of_records(value) if levels else []
    if not wrapped:
        yield place, value
    for key in wrapped:
        for number, inner in enumerate(value[key], start=1):
            if inner is not None:  # As an annotator leaves a skipped text.
                yield from unwrapped(f"{place}, {key} {number}", inner, levels - 1)


def _keys_of_records(value: Record) -> list[str]:
    """An object with a text of its own wraps nothing."""
    if "text" in value or isinstance(value.get("data"), str | dict) or texts.token_key(value):
        return []
    return [key for key in value if list_under(value, key) and is_record(key, value[key][0])]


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
    return not is_name and any(isinstance(item.get(name), str | dict) for name in TEXT_KEYS)


def normalised(record: Record, reading: Reading) -> Record:
    """The record with the usual key and the usual shape for each of its fields."""
    changed: Record = {}
    for key, value in record.items():
        if key in ("tokens", "sentences", "entities") and _is_count(value):
            key += "_count"
        elif key.lower() in ("tokens", "ner_tags") and key.lower() not in record:
            key = key.lower() if isinstance(value, list) and "text" not in record else key
        elif isinstance(value, dict) and is_span(value):
            value = _by_item(value)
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


def _are_entities(tokens: Any) -> bool:
    """Some tools list only the entities there. Real tokens would have an O among them."""
    if not (tokens and isinstance(tokens, list) and all(map(is_span, tokens))):
        return False
    labels = (next(filter(None, map(token.get, TOKEN_LABELS)), "O") for token in tokens)
    return not any(TAG.fullmatch(str(label)) for label in labels)


def _with_tokens(record: Record) -> Record:
    """A sentence with a tag for each of its words gets those words as its tokens."""
    if record.keys() & {"tokens", "words", "entities"}:
        return record
    tags = next(filter(_begins_with_tag, record.values()), None)
    if tags is None:
        return record
    for key, text in record.items():
        if key.lower() in TEXT_KEYS and type(text) is str and len(text.split()) == len(tags):
            return record | {key: text.split(), "tokens": text.split()}
    return record


def _begins_with_tag(value: object) -> bool:
    return type(value) is list and len(value) > 0 and (value[0] == "O" or is_typed(value[0]))


def by_annotator(record: Record) -> list[Record]:
    """A record for each annotator of a task of Label Studio or Argilla; or else the record."""
    for key in ("annotations", "completions"):
        first = first_item(record, key)
        if isinstance(first, dict) and "result" in first:
            finished = finished_annotations(record[key])
            ground_truth = [annotation for annotation in finished if annotation.get("ground_truth")]
            return [record | {key: [chosen]} for chosen in ground_truth or finished] or [record]
    responses = {key: _submitted(record, key) for key in record if key.endswith(".responses")}
    versions = zip_longest(*responses.values())
    records = [record | dict(zip(responses, version, strict=True)) for version in versions]
    return records or [record | dict.fromkeys(responses)]


def _submitted(record: Record, key: str) -> list[Any]:
    responses = list_under(record, key)
    statuses = list_under(record, f"{key}.status") or ["submitted"] * len(responses)
    pairs = zip(responses, statuses, strict=False)
    return [response for response, status in pairs if status == "submitted"]
