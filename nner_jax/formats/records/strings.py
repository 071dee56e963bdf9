"""Entities that are given as strings without offsets, as language models answer."""

import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from nner_jax.formats.checks import Source
from nner_jax.formats.fields import Record
from nner_jax.formats.offsets import Mention
from nner_jax.formats.records.spans import ENTITY_KEYS, is_span, parts_of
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
    found, takes_guesses = Strings([], []), source.reading.purpose == "predictions"
    for key, value in record.items():
        is_answer = bool(_ANSWER_KEYS.fullmatch(key) or ENTITY_KEYS.fullmatch(key))
        if key.isupper() and isinstance(value, list) and all(type(x) is str for x in value):
            value, is_answer = {key: value}, len(key) > 1 and key != "POS"
        if takes_guesses if _GUESS_KEYS.fullmatch(key) else is_answer:
            if isinstance(value, str) and (fenced := _FENCED.fullmatch(value)):
                with contextlib.suppress(ValueError, RecursionError):
                    value = json.loads(fenced[1])
            if isinstance(value, list | dict):
                mentions = list(_mentions(value, "", 4))
                found.keys.extend([key] * bool(mentions or _is_empty(value)))
                found.mentions.extend(mentions)
    return found


def located(text: str, mentions: list[Mention], source: Source) -> Iterator[Mention]:
    """Every occurrence on word edges. Case counts, unless the string then stands nowhere."""
    for mention in {(each.text, each.label): each for each in mentions}.values():
        pieces = re.findall(r"\w+|\S", mention.text)
        pattern = r"\s*".join(_MARKS.get(piece) or re.escape(piece) for piece in pieces)
        for flags in (0, re.IGNORECASE) if pieces else ():
            spans = [found.span() for found in re.finditer(pattern, text, flags)]
            if spans := [x for x in spans if _is_whole(text, *x)]:
                yield from (mention._replace(start=a, end=b, text=None) for a, b in spans)
                break
        else:
            source.note(NOT_FOUND, mention.text)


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
            if isinstance(item, list) and len(item) == 2 and all(type(x) is str for x in item):
                yield Mention(0, 0, item[1], item[0])
            else:
                yield from _mentions(item, label, levels - 1)
    elif isinstance(value, dict) and levels and not is_span(value):
        parts = parts_of(value)
        text, own = parts.get("text", parts.get("name")), parts.get("label", label)
        if text is None and label and own != label:  # As {label: [{"name": string}]}.
            text, own = own, label
        if isinstance(text, str) and isinstance(own, str) and own:
            yield Mention(0, 0, own, text, parts.get("score"), kb_id=parts.get("kb_id"))
            return
        for key, inner in value.items():
            if isinstance(inner, list | dict):
                is_label = not (ENTITY_KEYS.fullmatch(key) or _ANSWER_KEYS.fullmatch(key))
                yield from _mentions(inner, key * is_label, levels - 1)


def _is_empty(value: Any) -> bool:
    return not value or (isinstance(value, dict) and all(map(_is_empty, value.values())))
