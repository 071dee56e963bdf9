"""What the keys of a span mean, whichever tool named them; and what looks like a span."""

import functools
import re
from itertools import product
from typing import Any

from nner_jax.formats.fields import Record
from nner_jax.formats.tags import is_number, is_typed

DEEPEST = 8  # Levels of a record that are searched.
NESTING = (list, dict)
ENTITY_KEYS = re.compile(
    r"(?i)entities|entity_mentions|mentions|ents|spans|labels?|ners?|annotations?"
)
TOKEN_LABELS = ("entityLabel", "entity_label", "entity_type", "label", "entity")
_SUFFIX = "(offset|char|character|pos|position|index|idx|ix)?"
# What a key of a span may mean, without case and punctuation. The first pattern that fits wins.
_ROLES = {
    "start": [f"(char|span|offset)?(start|begin|from){_SUFFIX}", "(token|word)start|starttoken"],
    "end": [f"(char|span|offset)?(end|stop|to){_SUFFIX}", "(token|word)end|endtoken"],
    "length": ["length|len"],
    "extent": ["span|offsets?|positions?|range|locations?|points|charspan|textsegment"],
    "index": ["index"],
    "label": [
        "labels?",
        "(entity|extraction)(type|group|label|class)|labelname",
        "type|tag|category|class|kind",
        "entity|ner|name",
    ],
    "text": ["text|mention|word|surface|quote|(span|entity|extraction)text"],
    "name": ["entity(name)?|name"],  # Its text, or something else.
    "score": ["score", "confidence|probability|prob"],
    "kb_id": ["kbid|identifier|conceptid|cui|mesh|ncbigene|ncbitaxonomy|normalized|wikidata(id)?"],
}


def parts_of(item: Record) -> Record:
    """An object's values by their roles."""
    return {role: item[key] for role, key in _roles(tuple(item)).items()}


def is_span(value: Any) -> bool:
    return isinstance(value, dict) and bool(_roles(tuple(value)).keys() & {"start", "extent"})


def is_span_like(value: Any, levels: int = DEEPEST, only_tags: bool = False) -> bool:
    """Whether `value` seems to mark entities, even in a way that cannot be read."""
    if not isinstance(value, NESTING):
        return False
    items = list(value.values() if isinstance(value, dict) else value)
    if any(map(_opens_an_entity, items)):
        return True
    if not only_tags and (_marks_text(value) if isinstance(value, dict) else _has_offsets(value)):
        return True
    return levels > 0 and any(is_span_like(item, levels - 1) for item in items)


def is_offset(value: Any) -> bool:
    return is_number(value) or (type(value) is float and value.is_integer())


def is_pair(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(map(is_offset, value))


def _opens_an_entity(value: Any) -> bool:
    """As "B-PER" does, and "B-cell" does not."""
    return is_typed(value) and value[0] == "B" and value[2:3].isupper()


def _marks_text(item: Record) -> bool:
    """Dates, seconds and users' names do not."""
    parts = parts_of(item)
    if is_offset(parts.get("start")) and is_offset(parts.get("end", parts.get("length"))):
        return True
    is_labelled = _roles(tuple(item)).get("label", "name") != "name"
    return is_labelled and (isinstance(parts.get("text"), str) or is_pair(parts.get("extent")))


def _has_offsets(items: list[Any]) -> bool:
    types = list(map(type, items))
    return types.count(int) > 1 and str in types


@functools.lru_cache(1024)
def _roles(keys: tuple[str, ...]) -> dict[str, str]:
    """The key that has each role."""
    plain = {key: re.sub(r"[\W_]", "", key.lower()) for key in keys}
    found: dict[str, str] = {}
    for role, patterns in _ROLES.items():
        for pattern, key in product(patterns, keys):
            is_taken = role == "name" and key == found.get("label")
            if re.fullmatch(pattern, plain[key]) and not is_taken:
                found.setdefault(role, key)
    return found
