"""Lays entities out as bars under the text, a layer for each overlap. drawing.html draws them."""

import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, pairwise
from typing import NamedTuple

from nner_jax.document import Entity

_HUE_SEED = 41094  # Keeps the hues of the commonest labels far apart.
# A line may break between pieces, and each piece keeps room under its line for its bars.
_PIECE = re.compile(r"[\r\n]+|[^\r\n][^\s/‐\u2e80-\ud7ff-]{0,19}[/‐-]?[^\S\r\n]*")
_LONGEST_CAPTION = 24


class Piece(NamedTuple):
    start: int
    end: int
    bars: Sequence[tuple[int, Entity]] = ()  # With their layers, the lowest first.


def hue(label: str) -> int:
    """The same on every page."""
    return zlib.crc32(label.encode(errors="replace"), _HUE_SEED) % 360


def caption(entity: Entity, number: int | None = None) -> str:
    """Its label, its score, and the number of its tree."""
    label = entity.label[:_LONGEST_CAPTION] + "…" * (len(entity.label) > _LONGEST_CAPTION)
    score = "" if entity.score is None else f" {entity.score:.2f}".replace(" 0.", " .")
    return f"{label}{score}{f' #{number}' * bool(number)}"


def trees(entities: Sequence[Entity]) -> dict[Entity, int]:
    """Numbers those that have a parse of several words."""
    parsed = (e for e in entities if e.parse and not isinstance(e.parse[0], int))
    return {entity: number for number, entity in enumerate(parsed, start=1)}


def pieces(text: str, entities: Sequence[Entity], numbers: Mapping[Entity, int]) -> Iterator[Piece]:
    # A caption takes no room in the text, so it keeps its layer until it ends.
    reach = {e: max(e.end, e.start + len(caption(e, numbers.get(e))) + 1) for e in entities}
    edges = sorted({0, len(text), *(x for e in entities for x in (e.start, e.end, reach[e]))})
    stacks = _stack(reach, edges)
    for start, end in pairwise(edges):
        stack = sorted(stacks[start].items(), reverse=True)
        if not (bars := [(layer, entity) for layer, entity in stack if start < entity.end]):
            yield Piece(start, end)
            continue
        for found in _PIECE.finditer(text, start, end):
            yield Piece(*found.span(), () if found[0][0] in "\r\n" else bars)


def _stack(reach: Mapping[Entity, int], edges: Sequence[int]) -> dict[int, dict[int, Entity]]:
    """For the stretch after each edge, its entities by layer. Inner ones lie nearest the text."""
    index = {edge: position for position, edge in enumerate(edges)}
    bars: dict[int, dict[int, Entity]] = {edge: {} for edge in edges}
    for entity in sorted(reach, key=lambda e: e.end - e.start):
        stretches = [bars[edge] for edge in edges[index[entity.start] : index[reach[entity]]]]
        layer = next(n for n in count() if not any(n in stretch for stretch in stretches))
        for stretch in stretches:
            stretch[layer] = entity
    return bars
