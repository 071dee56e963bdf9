"""Pairs what a model missed with what it invented, to say what kind of mistake each is."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from nner_jax.document import Document, Entity, reading_order

KINDS = ("missed", "spurious", "wrong type", "wrong boundary")


class Mistake(NamedTuple):
    kind: str
    gold: Entity | None
    predicted: Entity | None
    score: float | None = None  # From an audit: how likely the gold is to be what is wrong.

    @property
    def entities(self) -> list[Entity]:
        return [entity for entity in (self.gold, self.predicted) if entity]


def find_mistakes(gold: Document, predicted: Document) -> list[Mistake]:
    """Every unmatched entity is in exactly one: same span first, then same label by overlap."""
    sides = [{entity.key: entity for entity in each.entities} for each in (gold, predicted)]
    missed, spurious = ({k: x[k] for k in x if k not in y} for x, y in (sides, sides[::-1]))
    mistakes = []
    related = _related(missed.values(), spurious.values())
    for right, wrong in sorted(related, key=lambda pair: -_overlap(*pair)):
        if right.key in missed and wrong.key in spurious:
            kind = "wrong type" if _overlap(right, wrong) == 1 else "wrong boundary"
            mistakes.append(Mistake(kind, missed.pop(right.key), spurious.pop(wrong.key)))
    mistakes += [Mistake("missed", entity, None) for entity in missed.values()]
    mistakes += [Mistake("spurious", None, entity) for entity in spurious.values()]
    return sorted(mistakes, key=lambda mistake: reading_order(mistake.entities[0]))


def partial_matches(*sides: Iterable[tuple[int, int, str]]) -> Iterator[tuple[int, bool, bool]]:
    """For the keys of gold and of predicted entities: a start, and which sides have one there.

    As many as can be are paired by label and overlap: each, as it ends, with the next to end.
    """
    edges = [
        (key[1 - opens], opens, key, side)
        for side, keys in enumerate(sides)
        for key in keys
        for opens in (False, True)
    ]
    unpaired: defaultdict[tuple[str, int], list[tuple[int, int]]] = defaultdict(list)
    for _, opens, (start, end, label), side in sorted(edges):
        own, others = unpaired[label, side], unpaired[label, 1 - side]
        if opens:
            heapq.heappush(own, (end, start))
        elif own and own[0] == (end, start):
            heapq.heappop(own)
            is_paired = bool(others and heapq.heappop(others))
            yield start, is_paired or not side, is_paired or bool(side)


def mistake_record(gold: Document, mistake: Mistake) -> dict[str, Any]:
    fields = ("start", "end", "label", "text", "score")
    entities = {
        side: entity and {name: getattr(entity, name) for name in fields}
        for side, entity in (("gold", mistake.gold), ("predicted", mistake.predicted))
    }
    score = {} if mistake.score is None else {"score": mistake.score}
    return {"id": gold.id, "kind": mistake.kind, **entities, **score}


def _related(
    missed: Iterable[Entity], spurious: Iterable[Entity]
) -> Iterator[tuple[Entity, Entity]]:
    """The pairs with one span, or with one label and an overlap. Only open ones are compared."""
    both = [(entity, side) for side, own in enumerate((missed, spurious)) for entity in own]
    still_open: list[list[Entity]] = [[], []]
    for entity, side in sorted(both, key=lambda pair: reading_order(pair[0])):
        still_open[1 - side] = [other for other in still_open[1 - side] if other.end > entity.start]
        for other in still_open[1 - side]:
            if other.label == entity.label or other.key[:2] == entity.key[:2]:
                yield (other, entity) if side else (entity, other)
        still_open[side].append(entity)


def _overlap(a: Entity, b: Entity) -> float:
    return (min(a.end, b.end) - max(a.start, b.start)) / (max(a.end, b.end) - min(a.start, b.start))
