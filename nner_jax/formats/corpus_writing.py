"""Writes documents as brat or as layered columns."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from itertools import pairwise

from nner_jax.document import Document, Entity, Span
from nner_jax.errors import InputError, brief
from nner_jax.files import new_folder, open_output
from nner_jax.formats.standoff import entity_line
from nner_jax.nesting import layers
from nner_jax.notes import Notes
from nner_jax.text import sentence_breaks, split_words


def write_brat(documents: Iterable[Document], output: str, notes: Notes) -> None:
    if output == "-":
        raise InputError("brat needs a new or empty folder as --output.")
    taken: set[str] = set()
    with new_folder(output) as scratch:
        for number, document in enumerate(documents, start=1):
            _check_labels(document, forbidden=r"\s", format_name="brat")
            _note_losses(document, notes, lambda e: len((e.kb_id or "").split()) > 1)
            if re.search("[\0\ud800-\udfff]", document.text):
                raise InputError(
                    f"document {document.id}: no text file can hold all its characters."
                )
            name = re.sub(r"[^\w.-]|^\.", "_", str(document.id))[:50] or str(number)
            while name.casefold() in taken:
                name += f"-{number}"
            taken.add(name.casefold())
            if name != str(document.id):
                notes.add("ids changed to make file names", f"{brief(document.id)} to {name}")
            lines = [entity_line(index, e) for index, e in enumerate(document.entities, start=1)]
            # Readers drop one leading byte-order mark, so a text that starts with one gets two.
            mark = "\ufeff" * document.text.startswith("\ufeff")
            (scratch / f"{name}.txt").write_bytes((mark + document.text).encode())
            (scratch / f"{name}.ann").write_bytes("".join(lines).encode())


def write_columns(documents: Iterable[Document], output: str, notes: Notes) -> None:
    documents = list(documents)  # Every line has as many columns as the deepest nest needs.
    levels = [layers([(e.start, e.end) for e in document.entities]) for document in documents]
    depth = 1 + max((level for own in levels for level in own), default=0)
    tagged = all(d.tags and all(re.fullmatch(r"\S+", tag) for tag in d.tags) for d in documents)
    with open_output(output) as stream:
        for document, own_levels in zip(documents, levels, strict=True):
            _check_labels(document, forbidden=r"[^\S ]", format_name="columns")
            _note_losses(document, notes, lambda e: bool(e.kb_id))
            tokens = _column_tokens(document, notes)
            starts = [start for start, _ in tokens]
            rows = [[document.text[start:end]] + ["O"] * depth for start, end in tokens]
            for entity, level in zip(document.entities, own_levels, strict=True):
                first, stop = bisect_left(starts, entity.start), bisect_left(starts, entity.end)
                for index in range(first, stop):
                    rows[index][1 + level] = f"{'B' if index == first else 'I'}-{entity.label}"
            if tagged and document.tokens and document.tags:
                given = [start for start, _ in document.tokens]
                for start, cells in zip(starts, rows, strict=True):
                    cells.insert(1, document.tags[max(0, bisect_left(given, start + 1) - 1)])
            stream.write("\t".join(["-DOCSTART-"] + ["O"] * (tagged + depth)) + "\n\n")
            breaks = sentence_breaks(document, starts, keep_entities_whole=True)
            for first, stop in pairwise(sorted({0, len(rows)} | breaks)):
                stream.writelines("\t".join(cells) + "\n" for cells in rows[first:stop])
                stream.write("\n")


def _column_tokens(document: Document, notes: Notes) -> list[Span]:
    """The given tokens or else our words, cut wherever an entity starts or ends inside one."""
    text = document.text
    _, starts, ends = split_words(text, document.tokens)
    if document.tokens is not None:
        # Words are joined again where one given token holds both.
        inner = {at for start, end in document.tokens for at in range(start + 1, end)}
        glued = inner.intersection(starts, ends)
        starts, ends = [s for s in starts if s not in glued], [e for e in ends if e not in glued]
    edges = {edge for entity in document.entities for edge in (entity.start, entity.end)}
    tokens: list[Span] = []
    for start, end in zip(starts, ends, strict=True):
        cuts = [at for at in range(start + 1, end) if at in edges]
        if cuts:
            place = f"document {document.id} {brief(text[start:end])}"
            notes.add("words cut at an entity's edge", place)
        tokens += pairwise([start, *cuts, end])
    return tokens


def _check_labels(document: Document, forbidden: str, format_name: str) -> None:
    for entity in document.entities:
        if re.search(forbidden, entity.label):
            raise InputError(
                f"document {document.id}: {format_name} cannot hold the white space in the label "
                f"{brief(entity.label)}. Rename the label."
            )


def _note_losses(document: Document, notes: Notes, loses_id: Callable[[Entity], bool]) -> None:
    lost = (e.score is not None or e.head or loses_id(e) for e in document.entities)
    if document.extra or any(lost):
        kind = "documents whose scores, heads, kb_ids or other fields the format cannot hold"
        notes.add(kind, str(document.id))
