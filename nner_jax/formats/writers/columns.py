"""Writes a token a line, with one tag column for each level of nesting."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise

from nner_jax.core.document import Document, Span
from nner_jax.core.errors import brief
from nner_jax.core.nesting import depth, layers
from nner_jax.core.notes import Notes
from nner_jax.formats.writers.limits import check_labels, note_losses
from nner_jax.system.atomic import open_output
from nner_jax.text import sentence_breaks, split_words


def write_columns(documents: Iterable[Document], output: str, notes: Notes) -> None:
    documents = list(documents)  # Every line has as many columns as the deepest nest needs.
    levels = max([1, *(depth(document.entities) for document in documents)])
    with_tags = all(map(_has_writable_tags, documents))
    with open_output(output) as stream:
        for document in documents:
            check_labels(document, forbidden=r"[^\S ]", format_name="columns")
            note_losses(document, notes, loses_id=lambda _: True)
            tokens = _column_tokens(document, notes)
            starts = [start for start, _ in tokens]
            columns = [[document.text[start:end] for start, end in tokens]]
            if with_tags:
                columns.append(_parts_of_speech(document, starts))
            columns += _entity_tags(document, starts, levels)
            lines = ["\t".join(cells) + "\n" for cells in zip(*columns, strict=True)]
            stream.write("-DOCSTART-" + "\tO" * (len(columns) - 1) + "\n\n")
            breaks = sentence_breaks(document, starts, keep_entities_whole=True)
            for first, stop in pairwise(sorted({0, len(lines)} | breaks)):
                stream.writelines([*lines[first:stop], "\n"])


def _has_writable_tags(document: Document) -> bool:
    tags = document.tags or ()
    return bool(tags) and all(re.fullmatch(r"\S+", tag) for tag in tags)


def _parts_of_speech(document: Document, starts: Sequence[int]) -> list[str]:
    """Each part of a given token takes that token's tag."""
    given = [start for start, _ in document.tokens or ()]
    tags = document.tags or ()
    return [tags[max(0, bisect_right(given, start) - 1)] for start in starts]


def _entity_tags(document: Document, starts: Sequence[int], levels: int) -> list[list[str]]:
    """A column of IOB2 tags for each level."""
    columns = [["O"] * len(starts) for _ in range(levels)]
    spans = [entity.span for entity in document.entities]
    for entity, level in zip(document.entities, layers(spans), strict=True):
        first = bisect_left(starts, entity.start)
        for token in range(first, bisect_left(starts, entity.end)):
            columns[level][token] = f"{'B' if token == first else 'I'}-{entity.label}"
    return columns


def _column_tokens(document: Document, notes: Notes) -> list[Span]:
    """The given tokens or else our words, cut wherever an entity starts or ends inside one."""
    text = document.text
    _, starts, ends = split_words(text, document.tokens)
    if document.tokens is not None:
        # Words are joined again where one given token holds both.
        inside = {offset for start, end in document.tokens for offset in range(start + 1, end)}
        glued = inside.intersection(starts, ends)
        starts = [start for start in starts if start not in glued]
        ends = [end for end in ends if end not in glued]
    edges = {edge for entity in document.entities for edge in entity.span}
    tokens: list[Span] = []
    for start, end in zip(starts, ends, strict=True):
        cuts = [offset for offset in range(start + 1, end) if offset in edges]
        if cuts:
            place = f"document {document.id} {brief(text[start:end])}"
            notes.add("words cut at an entity's edge", place)
        tokens += pairwise([start, *cuts, end])
    return tokens
