"""Joins the copies of a text that tools export, one for each annotator or each decision."""

import dataclasses
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from nner_jax.core.document import Document, reading_order
from nner_jax.formats.checks import Source


class Copy(NamedTuple):
    """A document that other records may repeat."""

    document: Document
    source: Source
    name: Hashable  # Its copies have this name and its text.
    adds_up: bool = False  # Each copy decides on some spans only.
    scattered: bool = False  # Copies may be far apart, so it has to wait for the end of the input.


def join_copies(found: Iterable[Document | Copy]) -> Iterator[Document]:
    """The documents in order, each once. Those with scattered copies come last."""
    scattered: dict[Hashable, Copy] = {}
    previous: Copy | None = None
    for item in found:
        if previous and isinstance(item, Copy) and _key(item) == _key(previous):
            previous = _joined(previous, item)
            continue
        if previous:
            yield previous.document
        previous = None
        if not isinstance(item, Copy):
            yield item
        elif item.scattered:
            key = _key(item)
            scattered[key] = _joined(scattered[key], item) if key in scattered else item
        else:
            previous = item
    if previous:
        yield previous.document
    for copy in scattered.values():
        yield copy.document


def _key(copy: Copy) -> Hashable:
    return copy.name, copy.document.text


def _joined(earlier: Copy, later: Copy) -> Copy:
    """An empty copy is no evidence that a text has no entities."""
    old = {entity.key: entity for entity in earlier.document.entities}
    new = {entity.key: entity for entity in later.document.entities}
    later.source.note("copies of a text, joined with the first", loses_document=True)
    if not later.adds_up and old and new and old.keys() != new.keys():
        later.source.note("copies whose entities differ, of which the last counts")
    entities = old | new if later.adds_up else new or old
    ordered = tuple(sorted(entities.values(), key=reading_order))
    return earlier._replace(document=dataclasses.replace(earlier.document, entities=ordered))
