"""Entities that are given as strings without offsets, as language models answer."""

import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from nner_jax.core.document import Span
from nner_jax.formats.checks import Source
from nner_jax.formats.fields import Record
from nner_jax.formats.offsets import Mention
from nner_jax.formats.records.roles import ENTITY_KEYS, is_span, parts_of
from nner_jax.formats.tags import TAG
from nner_jax.text.tokeniser import caseless_script, is_inside_word

NOT_FOUND = "strings that are not in their text, left out"
_ANSWER_KEYS = re.compile(
    r"(?i)(.*[\W_])?(outputs?|answers?|responses?|completion|results?|extractions?|entities)"
)
_GUESS_KEYS = re.compile(r"(?i)(.*[\W_])?pred.*")
_FENCED = re.compile(r"(?s)\s*(?:.*?```\w*\s*)?([\[{].*[\]}])\s*(?:```.*)?")
_MARKS = {"'": "['’]", "’": "['’]", "-": "[-‐‑–]", "‐": "[-‐‑–]", "–": "[-‐‑–]"}


class Strings(NamedTuple):
    keys: list[str]  # Of the record, under which an answer stands, though it may be empty.
    mentions: list[Mention]  # Without offsets.


def find_strings(record: Record, source: Source) -> Strings:
    """The answers in a record. Those under a key such as "predicted" count only as predictions."""
    found = Strings([], [])
    for key, value in record.items():
        is_answer = bool(_ANSWER_KEYS.fullmatch(key) or ENTITY_KEYS.fullmatch(key))
        if key.isupper() and _is_strings(value):  # As {"PER": ["Ann"]}.
            value = {key: value}
            is_answer = len(key) > 1 and key != "POS"
        if _GUESS_KEYS.fullmatch(key):
            is_answer = source.reading.purpose == "predictions"
        answer = _unfenced(value) if is_answer else None
        if isinstance(answer, list | dict):
            mentions = list(_mentions(answer, "", levels=4))
            if mentions or _is_empty(answer):
                found.keys.append(key)
            found.mentions.extend(mentions)
    return found


def located(text: str, mentions: list[Mention], source: Source) -> Iterator[Mention]:
    """A mention for every occurrence of each string."""
    distinct = {(mention.text, mention.label): mention for mention in mentions}
    for mention in distinct.values():
        spans = _occurrences(mention.text, text)
        if not spans:
            source.note(NOT_FOUND, mention.text)
        for start, end in spans:
            yield mention._replace(start=start, end=end, text=None)


def _occurrences(string: str, text: str) -> list[Span]:
    """On word edges. Case counts, unless the string then stands nowhere."""
    pieces = re.findall(r"\w+|\S", string)
    if not pieces:
        return []
    pattern = r"\s*".join(_MARKS.get(piece) or re.escape(piece) for piece in pieces)
    for flags in (re.NOFLAG, re.IGNORECASE):
        matches = re.finditer(pattern, text, flags)
        if spans := [found.span() for found in matches if _is_whole(text, *found.span())]:
            return spans
    return []


def _unfenced(value: Any) -> Any:
    """The JSON in a string, perhaps between Markdown's fences; or else the value as it is."""
    if isinstance(value, str) and (fenced := _FENCED.fullmatch(value)):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(fenced[1])
    return value


def _is_strings(value: Any) -> bool:
    return isinstance(value, list) and all(type(item) is str for item in value)


def _is_whole(text: str, start: int, end: int) -> bool:
    """A Korean name is followed by its particle."""
    is_cut = is_inside_word(text, end) and caseless_script(text[end]) != "Hangul"
    return not (is_cut or is_inside_word(text, start))


def _mentions(value: Any, label: str, levels: int) -> Iterator[Mention]:
    """`label` is the key above `value`, if that may be one."""
    if isinstance(value, str):
        if label and not TAG.fullmatch(value):
            yield Mention(0, 0, label, value)
    elif isinstance(value, list) and levels:
        for item in value:
            if _is_strings(item) and len(item) == 2:  # As [string, label].
                yield Mention(0, 0, item[1], item[0])
            else:
                yield from _mentions(item, label, levels - 1)
    elif isinstance(value, dict) and levels and not is_span(value):
        if mention := _named_entity(value, label):
            yield mention
            return
        for key, inner in value.items():
            if isinstance(inner, list | dict):
                is_wrapper = ENTITY_KEYS.fullmatch(key) or _ANSWER_KEYS.fullmatch(key)
                yield from _mentions(inner, "" if is_wrapper else key, levels - 1)


def _named_entity(item: Record, label_above: str) -> Mention | None:
    parts = parts_of(item)
    text = parts.get("text", parts.get("name"))
    label = parts.get("label", label_above)
    if text is None and label_above and label != label_above:  # As {label: [{"name": string}]}.
        text = label
        label = label_above
    if isinstance(text, str) and isinstance(label, str) and label:
        return Mention(0, 0, label, text, parts.get("score"), kb_id=parts.get("kb_id"))
    return None


def _is_empty(value: Any) -> bool:
    return not value or (isinstance(value, dict) and all(map(_is_empty, value.values())))
