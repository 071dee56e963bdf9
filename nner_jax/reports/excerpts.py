"""The stretch of text that shows one mistake. Its size is bounded, whatever the document's."""

import dataclasses
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from nner_jax.document import Document, Entity
from nner_jax.scoring.mistakes import Mistake

CONTEXT_CHARACTERS = 50
LONGEST_SHOWN = 160  # The middle of a longer mistake is left out.
OTHER_ENTITIES = 4  # On each side.
_GAP = " … "


class Side(NamedTuple):
    name: str
    text: str
    entities: list[Entity]
    wrong: Entity | None


def sides(pair: tuple[Document, Document], mistake: Mistake) -> Iterator[Side]:
    """Gold and predicted, each with a few entities that lie near the mistake."""
    text, wrong = pair[0].text, mistake.entities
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

    for name, document, own in zip(("gold", "predicted"), pair, mistake[1:], strict=True):
        middle = bisect_left(document.entities, first, key=lambda entity: entity.start)
        near = document.entities[max(0, middle - OTHER_ENTITIES) : middle + OTHER_ENTITIES + 1]
        others = [e for e in near if start <= e.start and e.end <= end and e != own]
        others = sorted(others, key=lambda e: abs(e.start - first))[:OTHER_ENTITIES]
        marked = moved(own) if isinstance(own, Entity) else None
        yield Side(name, shown, [*map(moved, others), *filter(None, [marked])], marked)
