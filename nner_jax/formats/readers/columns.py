"""Reads a token a line, with one tag column for each level of nesting."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from nner_jax.core.document import Document
from nner_jax.formats.checks import Source, from_tokens
from nner_jax.formats.offsets import Mention
from nner_jax.formats.readers.cells import Cells
from nner_jax.formats.readers.column_layout import NEW_DOCUMENT, NO_TAG, Layout, layout_of
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, Reading, too_large
from nner_jax.formats.streams.text import Text
from nner_jax.formats.tags import TAG, decode_tags, name_tag


@dataclass
class _Draft:
    """A document that is still being read."""

    source: Source
    sentences: list[list[str]] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    parts_of_speech: list[str] = field(default_factory=list)
    glued: set[int] = field(default_factory=set)  # The tokens that no space follows.
    by_character: bool = False
    size: int = 0

    def add(self, rows: Sequence[Cells], layout: Layout, source: Source) -> None:
        for column in layout.tags + layout.blank:
            self.mentions += decode_tags([row[column] for row in rows], source, self.size)
        if layout.part_of_speech is not None:
            self.parts_of_speech += [row[layout.part_of_speech] for row in rows]
        self.sentences.append([row[layout.token] for row in rows])
        if layout.has_flags:
            numbered = enumerate(rows, start=self.size)
            self.glued.update(token for token, row in numbered if "NoSpaceAfter" in row[-1])
        self.size += len(rows)
        self.by_character = layout.by_character

    def finish(self) -> Document:
        glued = range(self.size) if self.by_character else self.glued
        tags = self.parts_of_speech or None
        document = from_tokens(self.sentences, self.mentions, self.source, tags, glued)
        # Characters are no words, and raw text will not come divided so.
        return replace(document, tokens=None, tags=None) if self.by_character else document


def read_columns(text: Text, reading: Reading) -> Iterator[Document]:
    """Until a line such as -DOCSTART- divides the file, each sentence is a document."""
    layout = layout_of(text.head_lines(), text.name, reading)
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


def _blocks(text: Text, layout: Layout, reading: Reading) -> Iterator[tuple[Source, list[Cells]]]:
    """The rows of each sentence, and no rows for the start of a document."""
    rows: list[Cells] = []
    first = Source(text.name, "", reading)  # Where those rows begin.
    size = 0  # Of the document so far.
    has_documents = False
    sentence = ""  # Its value in the column of sentences.
    for source, line in _below_the_header(text, layout, reading):
        if marker := NEW_DOCUMENT.fullmatch(line):
            if rows:
                yield first, rows
            yield source._replace(id=(marker[1] or marker[2] or marker[3] or "").strip()), []
            has_documents = True
            rows = []
            size = 0
            sentence = ""
            continue
        row = layout.cells(line)
        if _begins_sentence(row, sentence, layout):
            if rows:
                yield first, rows
            rows = []
            size = size if has_documents else 0
            sentence = _sentence_of(row, layout)
        if not row:
            continue
        if kind := _skipped_as(line, row, layout):
            source.note(kind, line)
            continue
        row = _checked(row, layout, source)
        if rows and layout.has_flags and _ends_sentence(rows[-1], row, layout):
            yield first, rows
            rows = []
        if not rows:
            first = source
        rows.append(row)
        size += len(line)
        if size > MAX_DOCUMENT_CHARACTERS:
            raise too_large(source.place)
    if rows:
        yield first, rows


def _below_the_header(text: Text, layout: Layout, reading: Reading) -> Iterator[tuple[Source, str]]:
    is_above = bool(layout.header)
    for number, line in text.lines():
        source = Source(f"{text.name}:{number}", "", reading)
        if is_above and layout.cells(line) and not NEW_DOCUMENT.fullmatch(line):
            is_above = layout.split(line) != layout.header
            source.note("comment and header lines, skipped", line)
        else:
            yield source, line


def _begins_sentence(row: Cells, sentence: str, layout: Layout) -> bool:
    """A column of sentences decides if there is one, and otherwise an empty line."""
    if layout.sentence is None:
        return not row
    return _sentence_of(row, layout) not in ("", sentence)


def _sentence_of(row: Cells, layout: Layout) -> str:
    if layout.sentence is None or layout.sentence >= len(row):
        return ""
    return row[layout.sentence]


def _skipped_as(line: str, row: Cells, layout: Layout) -> str:
    """The kind of note for a row that is no token, or else ""."""
    if "#" in row[0] and layout.is_comment(line, row):
        return "comment and header lines, skipped"
    if layout.token < len(row) and row[layout.token] == " " and not layout.by_character:
        return "rows without a token, skipped"
    if layout.indexed and not row[0].isdecimal() and row[0][:1].isdecimal():
        return "rows of ranges and empty nodes, skipped"
    return ""


def _checked(row: Cells, layout: Layout, source: Source) -> Cells:
    if len(row) != layout.width:
        raise source.error(f"it has {len(row)} columns, and the lines around it {layout.width}.")
    for column in layout.tags:
        if row[column] != "O":
            tag = "O" if row[column] in NO_TAG else row[column]
            row[column] = name_tag(tag, source, layout.strict)
    for column in layout.blank:
        row[column] = row[column] if TAG.fullmatch(row[column]) else "O"
    return row


def _ends_sentence(row: Cells, following: Cells, layout: Layout) -> bool:
    """HIPE's marks were set by a program, and may fall inside an entity."""
    goes_on = any(
        following[column][0] in "IMEL" and following[column][2:] == row[column][2:]
        for column in layout.tags + layout.blank
    )
    return "EndOfSentence" in row[-1] and not goes_on
