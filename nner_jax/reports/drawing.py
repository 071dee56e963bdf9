"""Lays entities out as bars under a text."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from nner_jax.core.document import Entity

_HUE_SEED = 41094  # Keeps the hues of the commonest labels far apart.
# A line may break between pieces, and each piece keeps room under its line for its bars.
_PIECE = re.compile(r"[\r\n]+|[^\r\n][^\s/‐\u2e80-\ud7ff-]{0,19}[/‐-]?[^\S\r\n]*")
_LONGEST_CAPTION = 24
_PIXELS_A_CHARACTER = 7  # Of a caption in capitals.
_LETTER = regex.compile(r"\p{L}")
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_LEFT_TO_RIGHT = regex.compile(r"\p{Bidi_Class=L}")


class Piece(NamedTuple):
    start: int
    end: int
    bars: Sequence[tuple[int, Entity]] = ()  # With their layers, the lowest first.


def hue(label: str) -> int:
    """A label's colour, which is the same on every page."""
    return zlib.crc32(label.encode(errors="replace"), _HUE_SEED) % 360


def caption(entity: Entity, number: int | None = None) -> str:
    """Its label, its score, and the number of its tree."""
    text = entity.label
    if len(text) > _LONGEST_CAPTION:
        text = text[:_LONGEST_CAPTION] + "…"
    if entity.score is not None:
        text += f" {entity.score:.2f}".replace(" 0.", " .")
    if number:
        text += f" #{number}"
    return text


def trees(entities: Sequence[Entity]) -> dict[Entity, int]:
    """Numbers those that have a parse of several words."""
    parsed = (entity for entity in entities if entity.parse and isinstance(entity.parse[0], tuple))
    return {entity: number for number, entity in enumerate(parsed, start=1)}


def pieces(text: str, entities: Sequence[Entity], numbers: Mapping[Entity, int]) -> Iterator[Piece]:
    """The text in pieces, each with the bars that run under it."""
    # A caption takes no room in the text, so it keeps its layer until it ends.
    reach = {}
    cuts = {0, len(text)}
    for entity in entities:
        caption_end = entity.start + len(caption(entity, numbers.get(entity))) + 1
        reach[entity] = max(entity.end, caption_end)
        cuts.update([entity.start, entity.end, reach[entity]])
    edges = sorted(cuts)
    stacks = _stack(reach, edges)
    for start, end in pairwise(edges):
        stack = sorted(stacks[start].items(), reverse=True)
        bars = [(layer, entity) for layer, entity in stack if start < entity.end]
        if not bars:
            yield Piece(start, end)
            continue
        for found in _PIECE.finditer(text, start, end):
            is_line_break = found[0][0] in "\r\n"
            yield Piece(*found.span(), () if is_line_break else bars)


def _stack(reach: Mapping[Entity, int], edges: Sequence[int]) -> dict[int, dict[int, Entity]]:
    """For the stretch after each edge, its entities by layer. Inner ones lie nearest the text."""
    index = {edge: position for position, edge in enumerate(edges)}
    bars: dict[int, dict[int, Entity]] = {edge: {} for edge in edges}
    for entity in sorted(reach, key=lambda entity: entity.end - entity.start):
        stretches = [bars[edge] for edge in edges[index[entity.start] : index[reach[entity]]]]
        layer = 0
        while any(layer in stretch for stretch in stretches):
            layer += 1
        for stretch in stretches:
            stretch[layer] = entity
    return bars


def caption_room(entities: Sequence[Entity], numbers: Mapping[Entity, int]) -> int:
    """In pixels: how far a caption may reach past a line's end."""
    captions = (caption(entity, numbers.get(entity)) for entity in entities)
    return _PIXELS_A_CHARACTER * max(map(len, captions), default=0)


def direction(text: str) -> str:
    """That of its first letter, or "" without one."""
    letter = _LETTER.search(text)
    if not letter:
        return ""
    return "rtl" if _RIGHT_TO_LEFT.match(letter[0]) else "ltr"


def is_mixed(text: str) -> bool:
    return bool(_RIGHT_TO_LEFT.search(text) and _LEFT_TO_RIGHT.search(text))


def things(entities: Sequence[Entity]) -> list[tuple[str, ...]]:
    """A row for each name or id that entities have been given, in the order of the text."""
    mentions: defaultdict[tuple[str, str, str], list[Entity]] = defaultdict(list)
    for entity in entities:
        if entity.canonical or entity.kb_id:
            mentions[entity.canonical or "", entity.label, entity.kb_id or ""].append(entity)
    rows: list[tuple[str, ...]] = []
    for thing, of_thing in mentions.items():
        scores = [entity.link_score for entity in of_thing if entity.link_score is not None]
        spellings = ", ".join(dict.fromkeys(entity.text for entity in of_thing))
        rows.append((*thing, f"{min(scores):.2f}" if scores else "", spellings))
    return rows
