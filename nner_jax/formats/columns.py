"""Reads a token a line, with one tag column for each level of nesting."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from nner_jax.document import Document
from nner_jax.errors import InputError
from nner_jax.formats.checks import Source, from_tokens
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, Reading, too_large
from nner_jax.formats.tags import TAG, decode_tags, name_tag
from nner_jax.formats.text_stream import Text

_NEW_DOCUMENT = re.compile(
    r"\s*(?:-DOCSTART-(?:\s.*)?|###(MEDLINE:\S+)\s*|# newdoc(?: id = (.*))?)"
)
_CHUNKS = frozenset("NP VP PP ADJP ADVP SBAR PRT CONJP INTJ LST UCP NC VC PC".split())
_NO_TAG = ("_", "-")
_HEADERS = ("token", "tokens", "word", "words", "form")

Row = list[str]


@dataclass(frozen=True)
class _Layout:
    width: int
    token: int
    part_of_speech: int | None
    tags: list[int]


@dataclass
class _Draft:
    source: Source
    sentences: list[list[str]] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    parts_of_speech: list[str] = field(default_factory=list)
    size: int = 0

    def add(self, rows: Sequence[Row], layout: _Layout, source: Source) -> None:
        for column in layout.tags:
            self.mentions += decode_tags([row[column] for row in rows], source, self.size)
        if layout.part_of_speech is not None:
            self.parts_of_speech += [row[layout.part_of_speech] for row in rows]
        self.sentences.append([row[layout.token] for row in rows])
        self.size += len(rows)

    def finish(self) -> Document:
        return from_tokens(self.sentences, self.mentions, self.source, self.parts_of_speech or None)


def looks_like_columns(lines: Sequence[str]) -> bool:
    rows = _sample(lines)
    if not rows:
        return any(map(_NEW_DOCUMENT.fullmatch, lines))
    width = _usual_width(rows)
    tagged = [
        row for row in rows if len(row) == width and any(TAG.fullmatch(cell) for cell in row[1:])
    ]
    # In prose, a word such as "B-cell" stands anywhere in a line; a column of tags has many O's.
    return (
        2 * len(tagged) > len(rows)
        and bool(_tag_columns(tagged, width, numbers=False))
        and ("\t" in "".join(lines[:20]) or width == 2 or any("O" in row[1:] for row in tagged))
    )


def read_columns(text: Text, reading: Reading) -> Iterator[Document]:
    """Until a line such as -DOCSTART- divides the file, each sentence is a document."""
    layout = _layout(text, reading)
    ids = (f"{text.id_prefix}{number}" for number in count(1))
    document: _Draft | None = None
    for source, rows in _blocks(text, layout, reading):
        if not rows:
            if document:
                yield document.finish()
            document = _Draft(source._replace(id=source.id or next(ids)))
        elif document:
            document.add(rows, layout, source)
        else:
            sentence = _Draft(source._replace(id=next(ids)))
            sentence.add(rows, layout, source)
            yield sentence.finish()
    if document:
        yield document.finish()


def _blocks(text: Text, layout: _Layout, reading: Reading) -> Iterator[tuple[Source, list[Row]]]:
    """The rows of each sentence, and no rows for the start of a document."""
    rows: list[Row] = []
    first, size, divided = Source(text.name, "", reading), 0, False
    for number, line in text.lines():
        source = Source(f"{text.name}:{number}", "", reading)
        row, marker = _cells(line), _NEW_DOCUMENT.fullmatch(line)
        if marker or not row:
            if rows:
                yield first, rows
            if marker:
                yield source._replace(id=marker[1] or marker[2] or ""), []
            divided |= bool(marker)
            rows, size = [], 0 if marker or not divided else size
        elif _is_comment(row, layout) or (number == 1 and _is_header(row, layout)):
            source.note("comment and header lines, skipped", line)
        else:
            first = first if rows else source
            rows.append(_checked(row, layout, source))
            size += len(line)
            if size > MAX_DOCUMENT_CHARACTERS:
                raise too_large(source.place)
    if rows:
        yield first, rows


def _cells(line: str) -> Row:
    line = line.strip(" \t\ufeff")
    return re.split(r" *\t[ \t]*" if "\t" in line else " +", line) if line else []


def _has_tags(row: Row, layout: _Layout) -> bool:
    cells = [row[column] for column in layout.tags] if len(row) == layout.width else ["?"]
    return all(TAG.fullmatch(cell) or cell in _NO_TAG or cell.isdecimal() for cell in cells)


def _is_comment(row: Row, layout: _Layout) -> bool:
    return row[0].startswith("#") and not _has_tags(row, layout)


def _is_header(row: Row, layout: _Layout) -> bool:
    return any(cell.lower() in _HEADERS for cell in row) and not _has_tags(row, layout)


def _checked(row: Row, layout: _Layout, source: Source) -> Row:
    if len(row) != layout.width:
        raise source.error(f"it has {len(row)} columns, and the lines around it {layout.width}.")
    for column in layout.tags:
        row[column] = "O" if row[column] in _NO_TAG else name_tag(row[column], source)
    return row


def _sample(lines: Sequence[str]) -> list[Row]:
    rows = [_cells(line) for line in lines if not _NEW_DOCUMENT.fullmatch(line)]
    return [row for row in rows if row and (row[0][0] != "#" or TAG.fullmatch(row[-1]))]


def _usual_width(rows: Sequence[Row]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0]


def _tag_columns(rows: Sequence[Row], width: int, numbers: bool) -> list[int]:
    def is_tag(cell: str) -> bool:
        return bool(TAG.fullmatch(cell)) or cell in _NO_TAG or (numbers and cell.isdecimal())

    columns = [c for c in range(1, width) if 2 * sum(is_tag(row[c]) for row in rows) > len(rows)]
    return columns[-1:] if numbers else columns


def _layout(text: Text, reading: Reading) -> _Layout:
    rows = _sample(text.head_lines()) or [["", "O"]]
    width = _usual_width(rows)
    if width < 2:
        raise InputError(f"{text.name}: columns need a token and a tag on each line.")
    rows = [row for row in rows if len(row) == width]
    indexed = width > 2 and sum(row[0].isdecimal() for row in rows) >= max(len(rows) - 1, 1)
    indexed &= not all(TAG.fullmatch(row[1]) for row in rows)
    token = int(indexed)
    if all(TAG.fullmatch(row[token]) for row in rows) and len({row[token] for row in rows}) > 1:
        raise InputError(f"{text.name}: column {token + 1} holds tags, but must hold the tokens.")
    tags = [c for c in _tag_columns(rows, width, numbers=False) if c > token]
    tags = tags or _tag_columns(rows, width, numbers=True) or [width - 1]
    others = [column for column in range(token + 1, width) if column not in tags]
    # CoNLL's column of syntactic chunks looks like entity tags.
    for column in tags[:-1]:
        labels = {row[column][2:] for row in rows if TAG.fullmatch(row[column])} - {""}
        if labels <= _CHUNKS and len(labels) > (0 if others else 1):
            tags.remove(column)
            reading.notes.add(
                "columns of syntactic chunks, ignored", f"{text.name} column {column + 1}"
            )
    return _Layout(width, token, others[0] if others == [token + 1] else None, tags)
