"""Turns the records of one file into documents: their text, their gold spans, and the unit."""

import dataclasses
import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError, brief
from nner_jax.formats import jsonl
from nner_jax.formats.checks import Source, from_text, passed_over
from nner_jax.formats.fields import Record, items, list_under
from nner_jax.formats.offsets import Habits
from nner_jax.formats.reading import Reading, flag
from nner_jax.formats.records import texts, tokens, tools
from nner_jax.formats.records.copies import Copy
from nner_jax.formats.records.roles import is_span, is_span_like
from nner_jax.formats.records.shapes import by_annotator, is_record, normalised, unwrapped
from nner_jax.formats.records.spans import Path, Spans, is_accepted
from nner_jax.formats.records.strings import Strings, find_strings, located
from nner_jax.formats.records.tools import TOOLS
from nner_jax.formats.records.votes import agreed
from nner_jax.formats.streams.json_values import Placed, json_records
from nner_jax.formats.streams.text import Text

_Outline = tuple[object, ...]  # A record's keys, and the types of their values.
_ID_KEYS = ("id", "doc_key", "sent_id", "orig_id", "doc_id", "ID", "Id")
_RELATIONS = re.compile(r"(relation|event)(s|_mentions)")
_PASSED_OVER = "keys with spans that are no gold entities or cannot be read, passed over"


def read_json(text: Text, reading: Reading) -> Iterator[Document | Copy]:
    return read_records(json_records(text, is_record), reading, text.name, text.id_prefix)


def read_records(
    records: Iterable[Placed], reading: Reading, name: str, id_prefix: str, container: str = ""
) -> Iterator[Document | Copy]:
    """`container` names the format, if it is not JSON."""
    reader = _Reader(reading, id_prefix, container)
    for place, value in records:
        for inner_place, record in unwrapped(place, value):
            if found := reader.read(record, inner_place):
                yield found
    if reader.unread and not reader.has_entities and reading.purpose != "texts":
        keys = ", ".join(sorted(map(_named, reader.unread)))
        raise InputError(
            f"{name}: no entity was read, though there is something like spans under {keys}. Gold "
            "spans have a start, an end and a label, and are not rejected; see docs/formats.md. To "
            f"read Label Studio's predictions, pass {flag('format', 'predictions')}."
        )


class _Reader:
    """Reads the records of one file, and remembers what the earlier ones have shown."""

    def __init__(self, reading: Reading, id_prefix: str, container: str) -> None:
        self.unread: set[Path] = set()  # Where spans stood that were not read.
        self.has_entities = False
        self._reading = reading
        self._id_prefix = id_prefix
        self._container = container
        self._numbers = count(1)
        self._habits = Habits()
        self._text_key = ""
        self._only_predictions = reading.format == "predictions"
        self._tool_by_outline: dict[_Outline, str] = {}  # Of the last record that told its tool.
        self._answer_keys: set[str] = set()  # Under which a language model's answers stand.

    def read(self, record: Record, place: str) -> Document | Copy | None:
        """None if the record is left out."""
        number = f"{self._id_prefix}{next(self._numbers)}"
        versions = by_annotator(record)
        read = [self._read_version(version, place, number) for version in versions]
        found = [item for item in read if item is not None]
        if len(found) < 2:
            return found[0] if found else None
        source = Source(place, number, self._reading)
        source.note("tasks with several annotations, settled by their votes")
        documents = [item.document if isinstance(item, Copy) else item for item in found]
        document = agreed(documents, source)
        return found[0]._replace(document=document) if isinstance(found[0], Copy) else document

    def _read_version(self, record: Record, place: str, number: str) -> Document | Copy | None:
        reading = self._reading
        record = normalised(record, reading)
        given_id = self._id(record, place)
        source = Source(place, number if given_id is None else given_id, reading, self._habits)
        strings = Strings([], []) if reading.purpose == "texts" else find_strings(record, source)
        if self._has_broken_answer(record, strings, source):
            return None
        outline = (*record, *map(type, record.values()))
        if self._is_in_our_format(record, outline, strings):
            return self._ours(record, source)

        if record.get("offsets") == "utf16" and not reading.offsets:  # As we write for doccano.
            source = source._replace(reading=dataclasses.replace(reading, offsets="utf16"))
        tool = self._tool(record, outline)
        self._habits.usually_code_points = tool in ("jsonl", "prodigy") or "ents" in record
        spans = self._spans(record, source)
        if self._is_left_out(record, spans, tool):
            return None
        document = self._document(record, spans, tool, strings)
        if spans.used or list not in outline:  # Empty lists tell little of a tool.
            self._tool_by_outline = {outline: tool}
        self._account(spans)
        _note_relations(record, document, source)
        self.has_entities |= bool(document.entities or document.discontinuous)
        if tool == "prodigy" and "answer" in record:
            is_whole = record.get("_view_id") in ("ner_manual", "spans_manual", "blocks", "review")
            return Copy(document, source, None, adds_up=not is_whole, scattered=True)
        if given_id is not None and tool in ("doccano", "labelstudio"):
            return Copy(document, source, given_id, scattered=bool(self._id_prefix))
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

    def _has_broken_answer(self, record: Record, strings: Strings, source: Source) -> bool:
        for key in self._answer_keys.difference(strings.keys):
            if isinstance(answer := record.get(key), str):
                source.note("answers that are no JSON, left out", answer, loses_document=True)
                return True
        return False

    def _is_in_our_format(self, record: Record, outline: _Outline, strings: Strings) -> bool:
        """A bare text with some plain fields counts too."""
        if self._reading.format not in ("", "jsonl") or self._reading.text_column:
            return False
        may_mark = list in outline or dict in outline or is_span(record) or strings.keys
        is_bare = "text" in record and "answer" not in record and not may_mark
        return is_bare or jsonl.is_ours(record)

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

    def _tool(self, record: Record, outline: _Outline) -> str:
        if self._reading.format in TOOLS:
            return self._reading.format
        return self._tool_by_outline.get(outline) or tools.tool_of(record)

    def _is_left_out(self, record: Record, spans: Spans, tool: str) -> bool:
        if tool == "prodigy" and not is_accepted(record, spans.source):
            kind = "records whose answer is not accept, left out"
            spans.source.note(kind, record["answer"], loses_document=True)
            self.unread |= spans.used
            return True
        if spans.wants_predictions or not tools.is_unannotated(record, tool):
            return False
        if self._reading.purpose != "gold":
            spans.source.note("tasks with no finished annotation, kept without entities")
            return False
        # Nobody said that it has no entities, so it must not teach or test that.
        spans.source.note("tasks with no finished annotation, left out")
        self._account(spans)
        return True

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
            may_be_tags = is_strings and key not in ("tokens", "words")
            if may_be_tags and is_span_like(value, levels=0, only_tags=True):
                spans.unread.add((key,))
        is_unit = record.get("offsets") == "utf16"
        if is_span(record) and is_span_like(record, levels=0) and not is_unit:
            spans.unread.add(("start",))
        return spans

    def _document(self, record: Record, spans: Spans, tool: str, strings: Strings) -> Document:
        source = spans.source
        imported = tools.imported_fields(record)
        fields = {key: value for key, value in imported.items() if key not in strings.keys}
        key = texts.text_key(fields, spans.mentions, source, self._text_key)
        tokens_key = texts.token_key(record)
        by_token = tokens_key and tokens.counts_tokens(
            record, fields.get(key), tokens_key, spans, tool, self._habits.proven
        )
        if self._reading.purpose == "texts":
            spans.clear()
        if by_token:
            self._recognise(tool, f'tokens in "{tokens_key}"')
            return tokens.read_tokens(record, tokens_key, spans, tool, self._habits.proven)
        if not key and "passages" in record:
            self._recognise("bioc" if tool == "jsonl" else tool, 'text in "passages"')
            text = texts.joined_passages(items(record, "passages", source), source)
            return from_text(text, spans.mentions, source, discontinuous=spans.discontinuous)
        self._text_key = key or texts.obvious_key(fields, source)
        text = texts.string_text(fields, self._text_key, spans.mentions, source)
        self._recognise(tool, f'text in "{self._text_key}"')
        spans.quote(text)
        if strings.keys and not spans.used:
            self._take_strings(strings, text, spans)
        elif tool != "jsonl" and (spans.used or tool != "doccano"):
            return from_text(text, spans.mentions, source, discontinuous=spans.discontinuous)
        # No tool's bookkeeping is in it, so other fields pass through as those of our format do.
        plain = self._other_fields(record, spans) | {"text": text}
        return jsonl.parse(plain, spans.source, spans.mentions, spans.discontinuous)

    def _take_strings(self, strings: Strings, text: str, spans: Spans) -> None:
        self._answer_keys.update(strings.keys)
        spans.source = spans.source.counting("codepoints")
        spans.mentions = list(located(text, strings.mentions, spans.source))
        spans.used = {(key,) for key in strings.keys} if strings.mentions else set()
        spans.unread = {path for path in spans.unread if path[0] not in strings.keys}

    def _other_fields(self, record: Record, spans: Spans) -> Record:
        taken = {self._text_key, self._reading.id_column, "entities"}
        if self._reading.purpose != "texts":
            taken.update(path[0] for path in spans.used)
        for key in ("tokens", "sentences"):  # Ours hold only offsets or strings.
            if any(isinstance(item, dict) for item in list_under(record, key)):
                taken.add(key)
        return {key: value for key, value in record.items() if key not in taken}

    def _recognise(self, tool: str, text: str) -> None:
        self._reading.formats_found.add(self._container or tool)
        self._reading.recognised.add(text)

    def _account(self, spans: Spans) -> None:
        for path in spans.used:
            self._reading.recognised.add(f'spans in "{path[0]}"')
        if self._reading.purpose != "texts":
            for path in spans.unread - spans.used:
                spans.source.note(_PASSED_OVER, ".".join(path))
                self.unread.add(path[:2])


def _note_relations(record: Record, document: Document, source: Source) -> None:
    """Counts the relations and events that the document does not carry on."""
    for holder in (record, *list_under(record, "passages")):
        for key in holder if isinstance(holder, dict) else ():
            if (found := _RELATIONS.fullmatch(key)) and key not in document.extra:
                for _ in range(_count_items(list_under(holder, key), "sentences" in record)):
                    source.note(passed_over(found[1]))
    for annotation in list_under(record, "annotations"):
        for result in list_under(annotation, "result") if isinstance(annotation, dict) else ():
            if isinstance(result, dict) and result.get("type") == "relation":
                source.note(passed_over("relation"))


def _count_items(items: list[Any], may_be_by_sentence: bool) -> int:
    if may_be_by_sentence and all(isinstance(item, list) for item in items):
        return sum(map(len, items))
    return len(items)


def _named(path: Path) -> str:
    return f'"{".".join(path)}"'
