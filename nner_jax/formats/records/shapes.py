"""Rewrites the rarer shapes of a record as the usual ones."""

from typing import Any

from nner_jax.formats.fields import Record, listed
from nner_jax.formats.reading import Reading
from nner_jax.formats.records.spans import TOKEN_LABELS, is_span
from nner_jax.formats.records.texts import TEXT_KEYS
from nner_jax.formats.tags import TAG, is_typed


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
