"""Joins the copies of a text that tools export, one for each annotator or each decision."""

import dataclasses
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from nner_jax.document import Document, reading_order
from nner_jax.formats.checks import Source


class Copy(NamedTuple):
    """A document that other records may repeat."""

    document: Document
    source: Source
    name: Hashable  # Its copies have this name and its text.
    adds_up: bool = False  # Each copy decides on some spans only.
    scattered: bool = False  # Copies may be far apart, so it has to wait for the end of the input.


def join_copies(found: Iterable[Document | Copy]) -> Iterator[Document]:
    waiting: dict[Hashable, Copy] = {}
    previous: Copy | None = None
    for each in found:
        if previous and isinstance(each, Copy) and _key(each) == _key(previous):
            previous = _joined(previous, each)
            continue
        if previous:
            yield previous.document
        previous = None
        if not isinstance(each, Copy):
            yield each
        elif not each.scattered:
            previous = each
        else:
            key = _key(each)
            waiting[key] = _joined(waiting[key], each) if key in waiting else each
    if previous:
        yield previous.document
    yield from (copy.document for copy in waiting.values())


def _key(copy: Copy) -> Hashable:
    return copy.name, copy.document.text


def _joined(earlier: Copy, later: Copy) -> Copy:
    """An empty copy is no evidence that a text has no entities."""
    old, new = ({e.key: e for e in copy.document.entities} for copy in (earlier, later))
    later.source.note("copies of a text, joined with the first", loses_document=True)
    if not later.adds_up and old and new and old.keys() != new.keys():
        later.source.note("copies whose entities differ, of which the last counts")
    entities = (old | new if later.adds_up else new or old).values()
    ordered = tuple(sorted(entities, key=reading_order))
    return earlier._replace(document=dataclasses.replace(earlier.document, entities=ordered))
