"""The stretch of text that shows one mistake. Its size is bounded, whatever the document's."""

import dataclasses
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nner_jax.document import Entity
from nner_jax.scoring.mistakes import Mistake

CONTEXT_CHARACTERS = 50
LONGEST_SHOWN = 160  # The middle of a longer mistake is left out.
OTHER_SPANS = 6
_GAP = " … "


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
    cut, resumed = (
        (first + LONGEST_SHOWN // 3, last - LONGEST_SHOWN // 3) if is_long else (end, end)
    )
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
    for name, entities, own in zip(("gold", "predicted"), near, mistake[1:], strict=True):
        marked = moved(own) if isinstance(own, Entity) else None
        others = [e for e in entities if e.key[:2] in chosen and e != own]
        yield Side(name, shown, [*map(moved, others), *filter(None, [marked])], marked)
