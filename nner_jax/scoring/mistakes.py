"""Pairs what a model missed with what it invented, to say what kind of mistake each is."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nner_jax.document import Document, Entity, reading_order

KINDS = ("missed", "spurious", "wrong type", "wrong boundary")


class Mistake(NamedTuple):
    kind: str
    gold: Entity | None
    predicted: Entity | None


def find_mistakes(gold: Document, predicted: Document) -> Iterator[Mistake]:
    """Every unmatched entity is in exactly one mistake."""
    matched = {e.key for e in gold.entities} & {e.key for e in predicted.entities}
    unmatched = [
        (entity, document is gold)
        for document in (gold, predicted)
        for entity in document.entities
        if entity.key not in matched
    ]
    group: list[tuple[Entity, bool]] = []
    group_end = 0
    for entity, is_gold in sorted(unmatched, key=lambda pair: reading_order(pair[0])):
        if entity.start >= group_end:
            yield from _pair_up(group)
            group = []
        group.append((entity, is_gold))
        group_end = max(group_end, entity.end)
    yield from _pair_up(group)


def _pair_up(group: Sequence[tuple[Entity, bool]]) -> Iterator[Mistake]:
    """Same span first, then same label by falling overlap."""
    missed = [entity for entity, is_gold in group if is_gold]
    spurious = [entity for entity, is_gold in group if not is_gold]
    pairs = [(gold, predicted) for gold in missed for predicted in spurious]
    for gold, predicted in sorted(pairs, key=lambda pair: -_overlap(*pair)):
        overlap = _overlap(gold, predicted)
        related = overlap == 1 or (overlap > 0 and gold.label == predicted.label)
        if related and gold in missed and predicted in spurious:
            missed.remove(gold)
            spurious.remove(predicted)
            yield Mistake("wrong type" if overlap == 1 else "wrong boundary", gold, predicted)
    yield from (Mistake("missed", entity, None) for entity in missed)
    yield from (Mistake("spurious", None, entity) for entity in spurious)


def _overlap(a: Entity, b: Entity) -> float:
    return (min(a.end, b.end) - max(a.start, b.start)) / (max(a.end, b.end) - min(a.start, b.start))
