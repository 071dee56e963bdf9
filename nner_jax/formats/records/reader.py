"""Turns the records of one file into documents: their text, their gold spans, and the unit."""

import dataclasses
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from nner_jax.document import Document
from nner_jax.errors import InputError, brief
from nner_jax.formats import jsonl
from nner_jax.formats.checks import Source, from_text
from nner_jax.formats.fields import Record, items, listed
from nner_jax.formats.offsets import Habits
from nner_jax.formats.reading import Reading, flag
from nner_jax.formats.records import texts, tokens, tools
from nner_jax.formats.records.copies import Copy
from nner_jax.formats.records.shapes import is_record, normalised, unwrapped
from nner_jax.formats.records.spans import Path, Spans, is_accepted, is_span, is_span_like
from nner_jax.formats.records.stream import Placed, json_records
from nner_jax.formats.records.strings import Strings, find_strings, located
from nner_jax.formats.records.tools import TOKEN_TOOLS, TOOLS
from nner_jax.formats.text_stream import Text
from nner_jax.text.tokeniser import is_inside_word

_ID_KEYS = ("id", "doc_key", "sent_id", "orig_id", "doc_id", "ID", "Id")
_PASSED_OVER = "keys with spans that are no gold entities or cannot be read, passed over"


def read_json(text: Text, reading: Reading) -> Iterator[Document | Copy]:
    return read_records(json_records(text, is_record), reading, text.name, text.id_prefix)


def read_records(
    records: Iterable[Placed], reading: Reading, name: str, id_prefix: str, container: str = ""
) -> Iterator[Document | Copy]:
    """`container` names the format, if it is not JSON."""
    reader = _Reader(reading, id_prefix, container)
    for place, value in records:
        for at, record in unwrapped(place, value):
            if found := reader.read(record, at):
                yield found
    if reader.unread and not reader.has_entities and reading.purpose != "texts":
        keys = ", ".join(sorted(map(_named, reader.unread)))
        raise InputError(
            f"{name}: no entity was read, though there is something like spans under {keys}. Gold "
            "spans have a start, an end and a label, and are not rejected; see docs/formats.md. To "
            f"read Label Studio's predictions, pass {flag('format', 'predictions')}."
        )


class _Reader:
    def __init__(self, reading: Reading, id_prefix: str, container: str) -> None:
        self._reading, self._id_prefix, self._container = reading, id_prefix, container
        self._numbers, self._habits, self._text_key = count(1), Habits(), ""
        self._only_predictions = reading.format == "predictions"
        self._tools: dict[tuple[Any, ...], str] = {}  # Of the last record that told its tool.
        self._answer_keys: set[str] = set()
        self.unread: set[Path] = set()
        self.has_entities = False

    def read(self, record: Record, place: str) -> Document | Copy | None:
        record = normalised(record, self._reading)
        reading, given_id = self._reading, self._id(record, place)
        number = f"{self._id_prefix}{next(self._numbers)}"
        source = Source(place, number if given_id is None else given_id, reading, self._habits)
        outline = *record, *map(type, record.values())
        is_bare = "text" in record and not (list in outline or dict in outline or is_span(record))
        strings = Strings([], []) if reading.purpose == "texts" else find_strings(record, source)
        unanswered = map(record.get, self._answer_keys.difference(strings.keys))
        for broken in (answer for answer in unanswered if isinstance(answer, str)):
            source.note("answers that are no JSON, left out", broken, loses_document=True)
            return None
        is_bare &= not strings.keys
        is_free = reading.format in ("", "jsonl") and not reading.text_column
        if is_free and ((is_bare and "answer" not in record) or jsonl.is_ours(record)):
            return self._ours(record, source)
        if record.get("offsets") == "utf16" and not reading.offsets:  # As we write for doccano.
            source = source._replace(reading=dataclasses.replace(reading, offsets="utf16"))
        stated = reading.format in TOOLS and reading.format
        tool = self._tools.get(outline) or stated or tools.tool_of(record)
        self._habits.usually_code_points = tool in ("jsonl", "prodigy") or "ents" in record
        spans = self._spans(record, source)
        if tool == "prodigy" and not is_accepted(record, source):
            kind = "records whose answer is not accept, left out"
            source.note(kind, record["answer"], loses_document=True)
            self.unread |= spans.used
            return None
        if not spans.wants_predictions and tools.is_unannotated(record, tool):
            # Nobody said that it has no entities, so it must not teach or test that.
            fate = "left out" if reading.purpose == "gold" else "kept without entities"
            source.note(f"tasks with no finished annotation, {fate}")
            if reading.purpose == "gold":
                self._account(spans)
                return None
        document = self._document(record, spans, tool, strings)
        if spans.used or list not in outline:  # Empty lists tell little of a tool.
            self._tools = {outline: tool}
        self._account(spans)
        self.has_entities |= bool(document.entities or document.discontinuous)
        if tool == "prodigy" and "answer" in record:
            is_whole = record.get("_view_id") in ("ner_manual", "spans_manual", "blocks", "review")
            return Copy(document, source, None, adds_up=not is_whole, scattered=True)
        if given_id is not None and tool in ("doccano", "labelstudio"):
            return Copy(document, source, given_id, scattered=bool(self._id_prefix))
        return document

    def _ours(self, record: Record, source: Source) -> Document:
        self._reading.formats_found.add(self._container or "jsonl")
        self._habits.usually_code_points = True
        if self._reading.purpose == "texts":
            record = record | {"entities": []}
        document = jsonl.parse(record, source)
        self.has_entities |= bool(document.entities)
        for key, value in document.extra.items():
            if is_span_like(value):
                source.note(_PASSED_OVER, key)
        return document

    def _id(self, record: Record, place: str) -> str | int | None:
        stated = self._reading.id_column
        fields = tools.imported_fields(record) | record if "data" in record else record
        for key in [stated] if stated else _ID_KEYS:
            if type(value := fields.get(key)) in (str, int):
                return value
        if stated:
            raise InputError(
                f"{place}: it has no string or integer in {brief(stated)} (--id_column). "
                f"Its keys: {texts.keys_of(record)}."
            )
        return None

    def _spans(self, record: Record, source: Source) -> Spans:
        purpose = self._reading.purpose
        if record.get("predictions") and purpose in ("predictions", "any"):
            self._only_predictions |= purpose == "predictions" or tools.is_our_task(record)
        spans = Spans(source, wants_predictions=self._only_predictions)
        if self._only_predictions:
            record = {"predictions": record.get("predictions")}
        elif isinstance(record.get("data"), dict):
            record = {key: value for key, value in record.items() if key != "data"}
        try:
            spans.search(record)
        except InputError:
            if purpose != "texts":
                raise
        for key, value in record.items():
            is_strings = type(value) is list and value and type(value[0]) is str
            if is_strings and key not in ("tokens", "words") and is_span_like(value, 0, True):
                spans.unread.add((key,))
        is_unit = record.get("offsets") == "utf16"
        if is_span(record) and is_span_like(record, levels=0) and not is_unit:
            spans.unread.add(("start",))
        return spans

    def _document(self, record: Record, spans: Spans, tool: str, strings: Strings) -> Document:
        source, fields, reading = spans.source, tools.imported_fields(record), self._reading
        fields = {key: value for key, value in fields.items() if key not in strings.keys}
        key = texts.text_key(fields, spans.mentions, source, self._text_key)
        tokens_key = texts.token_key(record)
        by_token = tokens_key and self._counts_tokens(
            record, fields.get(key), tokens_key, spans, tool
        )
        if reading.purpose == "texts":
            spans.mentions, spans.sentences, spans.discontinuous = [], [], 0
        if by_token:
            self._recognise(tool, f'tokens in "{tokens_key}"')
            return tokens.read_tokens(record, tokens_key, spans, tool, self._habits.proven)
        if not key and "passages" in record:
            self._recognise("bioc" if tool == "jsonl" else tool, 'text in "passages"')
            text = texts.joined_passages(items(record, "passages", source), source)
            return from_text(text, spans.mentions, source, discontinuous=spans.discontinuous)
        self._text_key = key = key or texts.obvious_key(fields, source)
        text = texts.string_text(fields, key, spans.mentions, source)
        self._recognise(tool, f'text in "{key}"')
        spans.quote(text)
        if strings.keys and not spans.used:
            self._answer_keys.update(strings.keys)
            spans.source = source = source.counting("codepoints")
            spans.mentions, tool = list(located(text, strings.mentions, source)), "jsonl"
            spans.used = {(name,) for name in strings.keys if strings.mentions}
            spans.unread = {path for path in spans.unread if path[0] not in strings.keys}
        if tool != "jsonl" and (spans.used or tool != "doccano"):
            return from_text(text, spans.mentions, source, discontinuous=spans.discontinuous)
        # No tool's bookkeeping is in it, so other fields pass through as those of our format do.
        taken = {key, reading.id_column, "entities"}
        if spans.used and reading.purpose != "texts":
            taken.update(path[0] for path in spans.used)
        for name in record.keys() & {"tokens", "sentences"}:  # Ours only as offsets or strings.
            taken.update([name] * (dict in map(type, listed(record, name))))
        others = {name: value for name, value in record.items() if name not in taken}
        return jsonl.parse(others | {"text": text}, source, spans.mentions, spans.discontinuous)

    def _counts_tokens(
        self, record: Record, text: Any, tokens_key: str, spans: Spans, tool: str
    ) -> bool:
        """For a record with tokens, whose offsets may count those or the characters of its text."""
        source, stated, words = spans.source, self._reading.conventions, record[tokens_key]
        if not isinstance(text, str) or "tokens" in stated or self._reading.format in TOKEN_TOOLS:
            return True
        if self._reading.format or stated - {"inclusive", "exclusive"}:
            return False
        if words and isinstance(words[0], list):  # Sentences of tokens, or our offsets.
            return tool in TOKEN_TOOLS and "doc_key" in record
        if not spans.mentions or self._reading.purpose == "texts":
            return tool in TOKEN_TOOLS and (tool != "spert" or bool(spans.mentions))
        if "tokens" in self._habits.proven:
            return True
        mentions = [tokens.in_numbers(mention, source) for mention in spans.mentions]
        as_tokens = all(
            m.end <= len(words) and (not m.text or tokens.quotes_tokens(m, words)) for m in mentions
        )
        as_characters = all(
            text[m.start : m.end] == m.text
            if m.text
            else not (is_inside_word(text, m.start) or is_inside_word(text, m.end))
            for m in mentions
        )
        proven = self._habits.proven
        if tool in TOKEN_TOOLS and not as_characters:
            proven.add("tokens")
        elif as_tokens != as_characters and not proven & {"tokens", "characters"}:
            proven.add("tokens" if as_tokens else "characters")
        elif tool not in TOKEN_TOOLS and not proven & {"tokens", "characters"}:
            raise source.error(
                "it has both text and tokens, and its offsets may count either. "
                f"Say which: {flag('offsets', 'tokens')}, or codepoints."
            )
        return "characters" not in proven

    def _recognise(self, tool: str, text: str) -> None:
        self._reading.formats_found.add(self._container or tool)
        self._reading.recognised.add(text)

    def _account(self, spans: Spans) -> None:
        for path in spans.used:
            self._reading.recognised.add(f'spans in "{path[0]}"')
        if spans.unread and self._reading.purpose != "texts":
            for path in spans.unread - spans.used:
                spans.source.note(_PASSED_OVER, ".".join(path))
                self.unread.add(path[:2])


def _named(path: Path) -> str:
    return f'"{".".join(path)}"'
