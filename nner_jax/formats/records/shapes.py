"""Rewrites the rarer shapes of a record as the usual ones."""

from itertools import accumulate
from typing import Any

from nner_jax.formats.fields import Record, listed
from nner_jax.formats.reading import Reading
from nner_jax.formats.records.spans import TOKEN_LABELS, is_span
from nner_jax.formats.records.texts import TEXT_KEYS
from nner_jax.formats.tags import TAG, is_typed


def normalised(record: Record, reading: Reading) -> Record:
    if len(record) == 3 and "id" in record and type(record.get("entities")) is list:
        return record
    changed: Record = {}
    for key, value in record.items():
        if key in ("tokens", "sentences", "entities") and _is_count(value):
            key += "_count"
        elif isinstance(value, dict) and is_span(value):
            value = _by_item(value)
        elif key.endswith(".responses"):
            value = _last_submitted(listed(record, key), listed(record, f"{key}.status"))
        elif key == "tokens" and _are_entities(value):
            key = "spans" if "spans" not in record else key
        elif key == "data" and "text" not in record and are_pieces(value):
            changed |= _joined(value)
            continue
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
    return bool(tokens and isinstance(tokens, list)) and all(
        is_span(token)
        and any(
            type(token.get(key)) is str and token[key] and not TAG.fullmatch(token[key])
            for key in TOKEN_LABELS
        )
        for token in tokens
    )


def are_pieces(data: Any) -> bool:
    """As Snips gives an utterance."""
    return (
        bool(data and isinstance(data, list))
        and all(
            isinstance(x, dict)
            and isinstance(x.get("text"), str)
            and x.keys() <= {"text", "entity", "slot_name"}
            for x in data
        )
        and (len(data) == 1 or any("entity" in piece for piece in data))
    )


def _joined(pieces: list[Record]) -> Record:
    ends = accumulate(len(piece["text"]) for piece in pieces)
    entities = [
        {"start": end - len(x["text"]), "end": end, "label": x["entity"], "text": x["text"]}
        for x, end in zip(pieces, ends, strict=True)
        if x.get("entity")
    ]
    return {"text": "".join(piece["text"] for piece in pieces), "entities": entities}


def _with_tokens(record: Record) -> Record:
    """A sentence with a tag for each of its words."""
    tags = [x for x in record.values() if type(x) is list and x and (x[0] == "O" or is_typed(x[0]))]
    if tags and not record.keys() & {"tokens", "words", "entities"}:
        for key, text in record.items():
            if key.lower() in TEXT_KEYS and type(text) is str and len(text.split()) == len(tags[0]):
                return record | {key: text.split(), "tokens": text.split()}
    return record
