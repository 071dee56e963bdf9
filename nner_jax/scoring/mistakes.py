"""Pairs what a model missed with what it invented, to say what kind of mistake each is."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from nner_jax.core.document import Document, Entity, Key, reading_order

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
    """The differences between two documents, in reading order.

    Every unmatched entity is in exactly one: same span first, then same label by overlap.
    """
    missed = _unmatched(gold, predicted)
    spurious = _unmatched(predicted, gold)
    mistakes = []
    related = _related(missed.values(), spurious.values())
    for right, wrong in sorted(related, key=lambda pair: -_overlap(*pair)):
        if right.key in missed and wrong.key in spurious:
            kind = "wrong type" if right.span == wrong.span else "wrong boundary"
            mistakes.append(Mistake(kind, missed.pop(right.key), spurious.pop(wrong.key)))
    mistakes += [Mistake("missed", entity, None) for entity in missed.values()]
    mistakes += [Mistake("spurious", None, entity) for entity in spurious.values()]
    return sorted(mistakes, key=lambda mistake: reading_order(mistake.entities[0]))


def _unmatched(document: Document, other: Document) -> dict[Key, Entity]:
    matched = {entity.key for entity in other.entities}
    return {entity.key: entity for entity in document.entities if entity.key not in matched}


def mistake_record(gold: Document, mistake: Mistake) -> dict[str, Any]:
    """A mistake as JSON Lines hold it."""
    record = {
        "id": gold.id,
        "kind": mistake.kind,
        "gold": _entity_record(mistake.gold),
        "predicted": _entity_record(mistake.predicted),
    }
    return record if mistake.score is None else {**record, "score": mistake.score}


def _entity_record(entity: Entity | None) -> dict[str, Any] | None:
    if entity is None:
        return None
    return {name: getattr(entity, name) for name in ("start", "end", "label", "text", "score")}


def _related(
    missed: Iterable[Entity], spurious: Iterable[Entity]
) -> Iterator[tuple[Entity, Entity]]:
    """The pairs with one span, or with one label and an overlap. Only open ones are compared."""
    both = [(entity, True) for entity in missed] + [(entity, False) for entity in spurious]
    still_open: dict[bool, list[Entity]] = {True: [], False: []}  # By whether they are gold.
    for entity, is_gold in sorted(both, key=lambda pair: reading_order(pair[0])):
        others = [other for other in still_open[not is_gold] if other.end > entity.start]
        still_open[not is_gold] = others
        for other in others:
            if other.label == entity.label or other.span == entity.span:
                yield (entity, other) if is_gold else (other, entity)
        still_open[is_gold].append(entity)


def _overlap(one: Entity, other: Entity) -> float:
    """The share of their joint extent that both cover."""
    common = min(one.end, other.end) - max(one.start, other.start)
    return common / (max(one.end, other.end) - min(one.start, other.start))
