"""Lays entities out as bars under a text, or under the excerpt that shows one mistake."""

import dataclasses
import re
import zlib
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, pairwise
from typing import NamedTuple

from nner_jax.document import Entity
from nner_jax.scoring.mistakes import Mistake

_HUE_SEED = 41094  # Keeps the hues of the commonest labels far apart.
# A line may break between pieces, and each piece keeps room under its line for its bars.
_PIECE = re.compile(r"[\r\n]+|[^\r\n][^\s/‐\u2e80-\ud7ff-]{0,19}[/‐-]?[^\S\r\n]*")
_LONGEST_CAPTION = 24
CONTEXT_CHARACTERS = 50
LONGEST_SHOWN = 160  # The middle of a longer mistake is left out.
OTHER_SPANS = 6
_GAP = " … "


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


class Side(NamedTuple):
    name: str
    text: str
    entities: list[Entity]
    wrong: Entity | None


def sides(text: str, pair: Sequence[Sequence[Entity]], mistake: Mistake) -> Iterator[Side]:
    """Gold and predicted, each in reading order, with what they have on a few spans nearby.

    The spans are the same for both, or a right entity would look missed or spurious.
    """
    wrong = mistake.entities
    first, last = min(e.start for e in wrong), max(e.end for e in wrong)
    start, end = max(0, first - CONTEXT_CHARACTERS), min(len(text), last + CONTEXT_CHARACTERS)
    if start > 0:
        start = max(start, text.find(" ", start, first) + 1)
    if end < len(text):
        end = space if (space := text.rfind(" ", last, end)) >= 0 else end
    is_long = last - first > LONGEST_SHOWN
    shown_end = LONGEST_SHOWN // 3
    cut, resumed = (first + shown_end, last - shown_end) if is_long else (end, end)
    shown = text[start:cut] + _GAP * is_long + text[resumed:end]

    def moved(entity: Entity) -> Entity:
        begin, stop = (
            at - start if at <= cut else len(shown) - (end - max(at, resumed - side))
            for side, at in ((2, entity.start), (1, entity.end))
        )
        return dataclasses.replace(entity, start=begin, end=stop)

    def nearby(entities: Sequence[Entity]) -> list[Entity]:
        begin, stop = (bisect_left(entities, at, key=lambda e: e.start) for at in (start, cut))
        return [entity for entity in entities[begin:stop] if entity.end <= cut]

    near = list(map(nearby, pair))
    spans = sorted({e.key[:2] for own in near for e in own}, key=lambda x: (abs(x[0] - first), x))
    chosen = spans[:OTHER_SPANS]
    for name, entities, own in zip(("gold", "predicted"), near, mistake[1:3], strict=True):
        marked = moved(own) if isinstance(own, Entity) else None
        others = [e for e in entities if e.key[:2] in chosen and e != own]
        yield Side(name, shown, [*map(moved, others), *filter(None, [marked])], marked)
