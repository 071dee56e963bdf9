"""Finds the text of a record: a string, passages with offsets, or tokens."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from nner_jax.core.errors import brief
from nner_jax.formats.checks import Source, whole_number
from nner_jax.formats.fields import Record, field
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, TEXT_KEYS, flag, too_large
from nner_jax.formats.units import utf8

_TOKEN_KEYS = ("tokens", "tokenized_text", "words", "sentence", "token", "sentences", "text")
_NO_TEXT = re.compile(r"(?i)(.*[\W_])?(id|key|url|at|date|annotator|source|label|answer)")
_NO_PROSE = re.compile(r"(?i)[\d\s./:TZ+-]+|.{1,200}\.(pdf|txt|docx?|html?|xml|json)|https?://\S+")
_ADDRESS = re.compile(r"(/data/|[a-z][a-z0-9]+://)\S+")


def text_key(fields: Record, mentions: Sequence[Mention], source: Source, before: str) -> str:
    """The key of the text, or "" if there is none. `before` is that of the previous record."""
    if stated := source.reading.text_column:
        if stated not in fields:
            raise source.error(
                f"it has no {brief(stated)} (--text_column). Its keys: {keys_of(fields)}."
            )
        return stated
    if "text" in fields and not isinstance(fields["text"], list):
        return "text"
    strings = {key: value for key, value in fields.items() if isinstance(value, str)}
    if quotes := [mention.text for mention in mentions if isinstance(mention.text, str)]:
        quote = " ".join(quotes[0].split())
        holding = [key for key, text in strings.items() if quote in " ".join(text.split())]
        if len(holding) == 1:
            return holding[0]
    if before in strings:
        return before
    return usual_key(strings)


def usual_key(fields: Record) -> str:
    """The first usual name, unless it holds a date or a file's name, or a word beside prose."""
    named = {key.strip().lower(): key for key, value in fields.items() if isinstance(value, str)}
    words = {key: _words_up_to_five(fields[key]) for key in named.values()}
    has_prose = any(count >= 4 for key, count in words.items() if not _NO_TEXT.fullmatch(key))
    for key in (named[name] for name in TEXT_KEYS if name in named):
        is_word = words[key] == 1 and key.lower() != "text" and fields[key].isascii()
        if not (has_prose and (is_word or _NO_PROSE.fullmatch(fields[key].strip()))):
            return key
    return ""


def _words_up_to_five(text: str) -> int:
    return len(text.split(None, 4))


def obvious_key(fields: Record, source: Source) -> str:
    """The one field that reads like prose, or else the one that holds a string at all."""
    keys = [key for key in fields if isinstance(fields[key], str) and not _NO_TEXT.fullmatch(key)]
    for least_words in (4, 2, 0):
        found = [key for key in keys if _words_up_to_five(fields[key]) >= least_words]
        if len(found) == 1:
            return found[0]
    if fields.keys() & {"conversations", "messages"}:
        raise source.error(
            "it is a chat, with no text or offsets. Give each text beside its answer, as "
            "docs/labels.md shows."
        )
    if not keys and isinstance(fields.get("source"), str) and " " in fields["source"]:
        return "source"  # SageMaker's; elsewhere it says where a text is from.
    raise source.error(
        f'a record needs "text" or "tokens", or {flag("text_column", "NAME")} must say which '
        f"field holds the text. Its keys: {keys_of(fields)}."
    )


def string_text(fields: Record, key: str, mentions: Sequence[Mention], source: Source) -> str:
    text: str = field(fields, key, str, source)
    if mentions and _ADDRESS.fullmatch(text) and all(mention.text != text for mention in mentions):
        raise source.error(
            f"its text is only the URL of a file, {brief(text)}. Put the text in its place."
        )
    return text


def token_key(record: Record) -> str:
    """The key of a record's tokens, or "" if it has none."""
    for key in filter(record.__contains__, _TOKEN_KEYS):
        value = record[key]
        if isinstance(value, list) and (not value or isinstance(value[0], str | list)):
            is_nested = bool(value) and isinstance(value[0], list)
            if is_nested or key != "sentences":
                return key
    return ""


def joined_passages(passages: Sequence[Any], source: Source) -> str:
    """Each passage at its offset, with line breaks between."""
    parts = []
    size = 0
    for offset, text in sorted(_passages(passages, source), key=lambda passage: passage[0]):
        if offset > MAX_DOCUMENT_CHARACTERS:
            raise too_large(source.place)
        if offset < size:
            raise source.error(
                f"the passage at {offset} starts before the last one ends, at {size}."
            )
        parts += ["\n" * (offset - size), text]
        size = offset + len(utf8(text) if "utf8" in source.reading.conventions else text)
    return "".join(parts)


def keys_of(record: Record) -> str:
    return ", ".join(brief(key, 30) for key in list(record)[:12]) or "none"


def _passages(passages: Sequence[Any], source: Source) -> Iterator[tuple[int, str]]:
    for passage in passages:
        if isinstance(passage, dict) and not passage.get("text"):
            sentences = passage.get("sentences")
            yield from _passages(sentences if isinstance(sentences, list) else [], source)
        elif isinstance(text := field(passage, "text", object, source), list):
            for offsets, part in zip(field(passage, "offsets", list, source), text, strict=False):
                start = offsets[0] if isinstance(offsets, list) and offsets else offsets
                yield from _passages([{"offset": start, "text": part}], source)
        else:
            offset = field(passage, "start" if "start" in passage else "offset", object, source)
            yield whole_number(offset, source), field(passage, "text", str, source)
