"""Joins the copies of a text that tools export, one for each annotator or each decision."""

import dataclasses
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from nner_jax.core.document import Document
from nner_jax.formats.checks import Source
from nner_jax.formats.records.votes import agreed, united


class Copy(NamedTuple):
    """A document that other records may repeat."""

    document: Document
    source: Source
    name: Hashable  # Its copies have this name and its text.
    adds_up: bool = False  # Each copy decides on some spans only.
    scattered: bool = False  # Copies may be far apart, so it has to wait for the end of the input.


def join_copies(found: Iterable[tuple[str, Document | Copy]]) -> Iterator[tuple[str, Document]]:
    """The documents in order, each once and after its origin. Scattered ones come last."""
    scattered: defaultdict[Hashable, list[tuple[str, Copy]]] = defaultdict(list)
    adjacent: list[tuple[str, Copy]] = []
    for origin, item in found:
        if adjacent and not (isinstance(item, Copy) and _key(item) == _key(adjacent[0][1])):
            yield _joined(adjacent)
            adjacent = []
        if not isinstance(item, Copy):
            yield origin, item
        elif item.scattered:
            scattered[_key(item)].append((origin, item))
        else:
            adjacent.append((origin, item))
    if adjacent:
        yield _joined(adjacent)
    yield from map(_joined, scattered.values())


def _key(copy: Copy) -> Hashable:
    return copy.name, copy.document.text


def _joined(found: Sequence[tuple[str, Copy]]) -> tuple[str, Document]:
    """A document that several files hold has all of them as its origin."""
    origin = ", ".join(sorted({origin for origin, _ in found}))
    first, *later = copies = [copy for _, copy in found]
    if not later:
        return origin, first.document
    for copy in later:
        copy.source.note("copies of a text, joined with the first", loses_document=True)
    whole = [copy.document for copy in copies if not copy.adds_up]
    document = agreed(whole, first.source) if whole else first.document
    decisions = [copy.document.entities for copy in copies if copy.adds_up]
    entities = united([document.entities, *decisions])
    return origin, dataclasses.replace(document, id=first.document.id, entities=tuple(entities))
