"""Our own format: JSON Lines, a document a line."""

import json
import re
from collections.abc import Sequence
from typing import Any

from nner_jax.core.document import Document, Entity, Parse, Span
from nner_jax.core.errors import brief
from nner_jax.formats.checks import Source, are_tags_for, check_order, from_text, whole_number
from nner_jax.formats.fields import Record, field, fields, first_item, items, row
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import MAX_NESTING

FORMAT_VERSION = 1  # A record without "format_version" is of version 1.
STRING = r'"(?:[^"\\]|\\.)*+"'
# How a line with `to_record`'s content begins.
WRITTEN = re.compile(
    rf'\{{"id": ({STRING}|\d+), "text": {STRING}, "entities": '
    rf'\[(\]|\{{"start": \d+, "end": \d+, "label": {STRING}, "text")'
)
_OWN_KEYS = (
    "id",
    "text",
    "entities",
    "tokens",
    "sentences",
    "tags",
    "discontinuous",
    "discontinuous_labels",
)
_OPTIONAL = ("score", "head", "parse", "kb_id", "canonical", "link_score")  # Of an entity.
_DEEPEST_PARSE = 200


def is_ours(record: Record) -> bool:
    """Whether a record's entities are all that it means to give, whatever else it carries."""
    entities = record.get("entities")
    if "text" not in record or not isinstance(entities, list):
        return "format_version" in record
    if not entities:
        return list(record)[:3] == ["id", "text", "entities"] and "Comments" not in record
    keys = entities[0].keys() if isinstance(entities[0], dict) else set()
    may_count_tokens = "text" not in keys and isinstance(first_item(record, "tokens"), str)
    return {"start", "end", "label"} <= keys and not may_count_tokens


def parse(
    record: Record, source: Source, found: Sequence[Mention] = (), left_out: Sequence[str] = ()
) -> Document:
    """`found` are entities from other keys, and `left_out` the labels of discontinuous ones."""
    version = record.get("format_version", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise source.error(
            f"format_version is {brief(version)}, and this nner-jax reads {FORMAT_VERSION}."
        )
    text = field(record, "text", str, source)
    mentions = [_mention(entity, source) for entity in items(record, "entities", source)]
    stated = [key for key in ("tokens", "sentences") if record.get(key) is not None]
    given: dict[str, Any] = {key: _spans(record, key, text, source) for key in stated}
    if "tokens" in given and record.get("tags") is not None:
        tags = tuple(items(record, "tags", source))
        if not are_tags_for(tags, given["tokens"]):
            raise source.error(f'"tags" must hold a string for each token, not {brief(tags)}.')
        given["tags"] = tags
    taken = set(_OWN_KEYS)
    if "tokens" not in given:  # Then "tags" is the user's own field.
        taken.remove("tags")
    if type(record.get("id", "")) not in (str, int, type(None)):
        raise source.error(f'"id" is {brief(record["id"])}, but must be a string or an integer.')
    return from_text(
        text,
        [*mentions, *found],
        source,
        discontinuous=[*left_out, *_discontinuous(record, text, source)],
        extra={key: value for key, value in record.items() if key not in taken},
        **given,
    )


def _discontinuous(record: Record, text: str, source: Source) -> list[str]:
    """A label for each, or "" if the record only counts it."""
    labels = list(map(str, items(record, "discontinuous_labels", source)))
    count = whole_number(record.get("discontinuous", 0), source)
    if count > MAX_NESTING * len(text):
        raise source.error(f'"discontinuous" is {count}, which is more than its text can hold.')
    return labels + [""] * (count - len(labels))


def to_record(document: Document) -> Record:
    entities = list(map(_entity_record, document.entities))
    record: Record = {"id": document.id, "text": document.text, "entities": entities}
    optional = {
        "tokens": document.tokens,
        "sentences": document.sentences,
        "tags": document.tags,
        "discontinuous": document.discontinuous or None,
        "discontinuous_labels": document.discontinuous_labels or None,
    }
    record |= {key: value for key, value in optional.items() if value is not None}
    return record | {key: value for key, value in document.extra.items() if key not in record}


def _entity_record(entity: Entity) -> Record:
    record = {"start": entity.start, "end": entity.end, "label": entity.label, "text": entity.text}
    for key in _OPTIONAL:
        if (value := getattr(entity, key)) is not None:
            record[key] = value
    return record


def to_line(record: Record) -> str:
    line = json.dumps(record, ensure_ascii=False)
    for separator in "\x85\u2028\u2029":  # Some line readers break at these.
        line = line.replace(separator, f"\\u{ord(separator):04x}")
    return line + "\n"


def _mention(entity: Record, source: Source) -> Mention:
    start, end, label = fields(entity, "start end label", source)
    return Mention(
        start,
        end,
        label,
        text=entity.get("text"),
        score=entity.get("score"),
        head=_offsets_under(entity, "head", 1, source),
        parse=_offsets_under(entity, "parse", _DEEPEST_PARSE, source),
        kb_id=entity.get("kb_id"),
        canonical=entity.get("canonical"),
        link_score=entity.get("link_score"),
    )


def _offsets_under(entity: Record, key: str, levels: int, source: Source) -> Parse | None:
    """Other tools use the keys "head" and "parse" for other things."""
    if entity.get(key) is None:
        return None
    tree = _tree(entity[key], levels)
    if not tree:
        source.note(f'"{key}" fields that hold no [start, end], left out', entity[key])
    return tree


def _tree(value: object, levels: int) -> Parse | None:
    """A span, or a pair of trees at most `levels` deep. None for anything else."""
    if not (isinstance(value, list) and len(value) == 2 and levels):
        return None
    if all(type(offset) is int for offset in value):
        return value[0], value[1]
    left, right = (_tree(part, levels - 1) for part in value)
    return (left, right) if left and right else None


def _spans(record: Record, key: str, text: str, source: Source) -> tuple[Span, ...]:
    """Given as [start, end] pairs, or as strings that are then found in the text."""
    spans: list[Span] = []
    for value in items(record, key, source):
        if isinstance(value, str):
            start = text.find(value, spans[-1][1] if spans else 0)
            if start < 0:
                raise source.error(f'"{key}" holds {brief(value)}, which is not next in the text.')
            spans.append((start, start + len(value)))
        else:
            start, end = (whole_number(edge, source) for edge in row(value, "start, end", source))
            spans.append((start, end))
    check_order(spans, key, text, source)
    return tuple(spans)
