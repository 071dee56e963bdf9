"""Lays entities out as bars under the text, a layer for each overlap. drawing.html draws them."""

import re
from collections.abc import Iterator, Sequence
from itertools import count, pairwise
from typing import NamedTuple

from nner_jax.document import Entity

_GOLDEN_ANGLE = 137.5  # Keeps any number of hues apart.
# Lines may break between pieces, so a piece is one word, or a few characters of unspaced text.
_PIECE = re.compile(r"[\r\n]+|[^\r\n]\S{0,19}[^\S\r\n]*")


class Piece(NamedTuple):
    start: int
    end: int
    bars: Sequence[Entity | None] = ()  # By layer, from the text down.


class Hues(dict[str, int]):
    """Gives each label the same colour throughout a page."""

    def __missing__(self, label: str) -> int:
        return self.setdefault(label, int(210 + len(self) * _GOLDEN_ANGLE) % 360)


def pieces(text: str, entities: Sequence[Entity]) -> Iterator[Piece]:
    edges = sorted({0, len(text), *(x for e in entities for x in (e.start, e.end))})
    stacks = _stack(entities, edges)
    for start, end in pairwise(edges):
        if not (stack := stacks[start]):
            yield Piece(start, end)
            continue
        bars = [stack.get(layer) for layer in range(max(stack) + 1)]
        for found in _PIECE.finditer(text, start, end):
            yield Piece(*found.span(), () if found[0][0] in "\r\n" else bars)


def _stack(entities: Sequence[Entity], edges: Sequence[int]) -> dict[int, dict[int, Entity]]:
    """For the stretch after each edge, its entities by layer. Inner ones lie nearest the text."""
    index = {edge: position for position, edge in enumerate(edges)}
    bars: dict[int, dict[int, Entity]] = {edge: {} for edge in edges}
    for entity in sorted(entities, key=lambda e: e.end - e.start):
        stretches = [bars[edge] for edge in edges[index[entity.start] : index[entity.end]]]
        layer = next(n for n in count() if not any(n in stretch for stretch in stretches))
        for stretch in stretches:
            stretch[layer] = entity
    return bars
