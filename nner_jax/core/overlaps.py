"""The rules for which entities may stand together, and the choice among those that may not.

"flat" allows no overlap, "nested" allows one entity inside another, and "any" allows crossing too.
Under each of them, one span may have several labels.
"""

from collections.abc import Iterable, Sequence

from nner_jax.core.document import AnyEntity, Document, Entity, Span, reading_order
from nner_jax.core.nesting import crossing, outermost

OVERLAPS = ("nested", "any", "flat")
_STRICTEST_FIRST = ("flat", "nested", "any")


def overlap_in(documents: Iterable[Document]) -> str:
    """The strictest rule that the documents follow, a slip in a thousand entities aside."""
    spans = 0
    crossings = 0
    inside_others = 0
    for document in documents:
        distinct = {entity.span: entity for entity in document.entities}.values()
        spans += len(distinct)
        crossings += crossing(distinct)
        inside_others += len(distinct) - len(outermost(distinct))
    if crossings > spans / 1000:
        return "any"
    return "nested" if inside_others > spans / 1000 else "flat"


def loosest(rules: Iterable[str]) -> str:
    return max(rules, key=_STRICTEST_FIRST.index)


def surest_first(entities: Sequence[AnyEntity], overlap: str) -> list[AnyEntity]:
    """Where two may not stand together, the one with the higher score stays."""
    return compatible(entities, [entity.score or 0 for entity in entities], overlap)


def longest_first(
    preferred: Sequence[AnyEntity], others: Sequence[AnyEntity], overlap: str
) -> list[AnyEntity]:
    """Where two may not stand together, the longer stays, and of equals the preferred."""
    merits = [entity.end - entity.start + 0.5 for entity in preferred]
    merits += [entity.end - entity.start for entity in others]
    return compatible([*preferred, *others], merits, overlap)


def compatible(
    entities: Sequence[AnyEntity], merits: Sequence[float], overlap: str
) -> list[AnyEntity]:
    """Takes the entities best first, and keeps each that fits those before. In reading order."""
    ordered = sorted(entities, key=reading_order)
    if overlap == "any" or _follow_the_rule(ordered, overlap):
        return ordered
    ranked = sorted(zip(entities, merits, strict=True), key=lambda pair: (-pair[1], pair[0].span))
    # Numbering the edges makes the cost of a span independent of its length in characters.
    edges = sorted({edge for entity in entities for edge in entity.span})
    number_of = {edge: number for number, edge in enumerate(edges)}
    taken = _NestedSpans() if overlap == "nested" else _FlatSpans()
    kept = []
    for entity, _ in ranked:
        start = number_of[entity.start]
        end = number_of[entity.end]
        if taken.allow(start, end):
            taken.add(start, end)
            kept.append(entity)
    return sorted(kept, key=reading_order)


def _follow_the_rule(ordered: Sequence[Entity], overlap: str) -> bool:
    """A quick look for the usual case, in which nothing has to go."""
    open_ends: list[int] = []
    for entity in ordered:
        while open_ends and open_ends[-1] <= entity.start:
            open_ends.pop()
        if open_ends and (overlap == "flat" or open_ends[-1] < entity.end):
            return False
        open_ends.append(entity.end)
    return True


class _FlatSpans:
    """Spans of which no two overlap."""

    def __init__(self) -> None:
        self._span_at: dict[int, Span] = {}

    def allow(self, start: int, end: int) -> bool:
        is_second_label = self._span_at.get(start) == (start, end)
        return is_second_label or self._span_at.keys().isdisjoint(range(start, end))

    def add(self, start: int, end: int) -> None:
        for place in range(start, end):
            self._span_at[place] = (start, end)


class _NestedSpans:
    """Spans of which no two cross."""

    def __init__(self) -> None:
        self._latest_end: dict[int, int] = {}  # Of the spans that start at an edge.
        self._earliest_start: dict[int, int] = {}  # Of those that end at one.

    def allow(self, start: int, end: int) -> bool:
        for inside in range(start + 1, end):
            if self._latest_end.get(inside, end) > end:
                return False
            if self._earliest_start.get(inside, start) < start:
                return False
        return True

    def add(self, start: int, end: int) -> None:
        self._latest_end[start] = max(end, self._latest_end.get(start, end))
        self._earliest_start[end] = min(start, self._earliest_start.get(end, start))
