"""Reads a token a line, with one tag column for each level of nesting."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from nner_jax.document import Document
from nner_jax.errors import brief
from nner_jax.formats.checks import Source, from_tokens
from nner_jax.formats.column_layout import NEW_DOCUMENT, NO_TAG, Layout, Row, layout_of
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, Reading, too_large
from nner_jax.formats.tags import TAG, decode_tags, name_tag
from nner_jax.formats.text_stream import Text


@dataclass
class _Draft:
    source: Source
    sentences: list[list[str]] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    parts_of_speech: list[str] = field(default_factory=list)
    glued: set[int] = field(default_factory=set)  # The tokens that no space follows.
    by_character: bool = False
    size: int = 0

    def add(self, rows: Sequence[Row], layout: Layout, source: Source) -> None:
        for column in layout.tags + layout.blank:
            self.mentions += decode_tags([row[column] for row in rows], source, self.size)
        if layout.part_of_speech is not None:
            self.parts_of_speech += [row[layout.part_of_speech] for row in rows]
        self.sentences.append([row[layout.token] for row in rows])
        if layout.has_flags:
            self.glued.update(at for at, x in enumerate(rows, self.size) if "NoSpaceAfter" in x[-1])
        self.size, self.by_character = self.size + len(rows), layout.by_character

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


def looks_like_tagged_lines(lines: Sequence[str]) -> bool:
    items = [item for line in lines[:-1] or lines for item in line.split()]
    return len(items) > 1 and all("|" in x and TAG.fullmatch(x.rpartition("|")[2]) for x in items)


def read_tagged_lines(text: Text, reading: Reading) -> Iterator[Document]:
    """A sentence a line, of word|TAG or word|POS|TAG."""
    sentences = ((number, line.split()) for number, line in text.lines() if line.strip())
    for index, (number, items) in enumerate(sentences, start=1):
        source = Source(f"{text.name}:{number}", f"{text.id_prefix}{index}", reading)
        rows = [item.rsplit("|", min(2, *(x.count("|") for x in items[:3]))) for item in items]
        for item, row in zip(items, rows, strict=True):
            if len(row) < max(2, len(rows[0])):
                raise source.error(f"{brief(item)} is no word|TAG.")
        tokens, *middle, tags = zip(*rows, strict=True)
        mentions = decode_tags([name_tag(tag, source) for tag in tags], source)
        yield from_tokens([tokens], mentions, source, middle[0] if middle else None)


def _blocks(text: Text, layout: Layout, reading: Reading) -> Iterator[tuple[Source, list[Row]]]:
    """The rows of each sentence, and no rows for the start of a document."""
    rows: list[Row] = []
    first = Source(text.name, "", reading)
    size, divided, sentence, in_title = 0, False, "", bool(layout.header)
    for number, line in text.lines():
        source = Source(f"{text.name}:{number}", "", reading)
        row, marker = layout.cells(line), NEW_DOCUMENT.fullmatch(line)
        name = "" if layout.sentence is None else "".join(row[layout.sentence :][:1])
        if in_title and row and not marker:
            in_title = layout.split(line) != layout.header
            source.note("comment and header lines, skipped", line)
            continue
        if not row and layout.sentence is not None:
            continue
        if marker or not row or name not in ("", sentence):
            if rows:
                yield first, rows
            if marker:
                yield source._replace(id=(marker[1] or marker[2] or marker[3] or "").strip()), []
            divided |= bool(marker)
            rows, size, sentence = [], 0 if marker or not divided else size, name
        if marker or not row:
            continue
        if "#" in row[0] and layout.is_comment(line, row):
            source.note("comment and header lines, skipped", line)
        elif row[layout.token :][:1] == [" "] and not layout.by_character:
            source.note("rows without a token, skipped", line)
        elif layout.indexed and not row[0].isdecimal() and row[0][:1].isdecimal():
            source.note("rows of ranges and empty nodes, skipped", line)
        else:
            first = first if rows else source
            rows.append(_checked(row, layout, source))
            size += len(line)
            if size > MAX_DOCUMENT_CHARACTERS:
                raise too_large(source.place)
            if layout.has_flags and "EndOfSentence" in row[-1]:
                yield first, rows
                rows = []
    if rows:
        yield first, rows


def _checked(row: Row, layout: Layout, source: Source) -> Row:
    if len(row) != layout.width:
        raise source.error(f"it has {len(row)} columns, and the lines around it {layout.width}.")
    for column in layout.tags:
        if row[column] != "O":
            tag = "O" if row[column] in NO_TAG else row[column]
            row[column] = name_tag(tag, source, layout.strict)
    for column in layout.blank:
        row[column] = row[column] if TAG.fullmatch(row[column]) else "O"
    return row
