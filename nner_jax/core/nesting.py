"""Describes how the entities of a document lie to each other: inside, across, and how deep."""

import heapq
from collections.abc import Iterable, Sequence

from nner_jax.core.document import AnyEntity, Entity, Key, Span, reading_order


def nested(entities: Iterable[Entity]) -> set[Entity]:
    """The entities that contain another or lie inside one."""
    ordered = sorted(entities, key=reading_order)
    found: set[Entity] = set()
    farthest_end = -1
    for entity in ordered:
        if entity.end <= farthest_end:
            found.add(entity)
        farthest_end = max(farthest_end, entity.end)
    nearest_end = farthest_end + 1
    for entity in reversed(ordered):
        if entity.end >= nearest_end:
            found.add(entity)
        nearest_end = min(nearest_end, entity.end)
    return found


def inner(entities: Iterable[Entity], outer: Iterable[Entity]) -> set[Key]:
    """The keys of the entities that lie inside a longer one of `outer`."""
    # Of two with one span, the outer one sorts last, and so does not count as longer.
    spans = [(entity.start, -entity.end, False, entity.key) for entity in entities]
    spans += [(entity.start, -entity.end, True, entity.key) for entity in outer]
    found = set()
    farthest_end = -1
    for _, _, is_outer, key in sorted(spans):
        _, end, _ = key
        if is_outer:
            farthest_end = max(farthest_end, end)
        elif end <= farthest_end:
            found.add(key)
    return found


def outermost(entities: Iterable[AnyEntity]) -> list[AnyEntity]:
    """From left to right, each longest entity that overlaps none before it."""
    found: list[AnyEntity] = []
    for entity in sorted(entities, key=reading_order):
        if not found or entity.start >= found[-1].end:
            found.append(entity)
    return found


def crossing(entities: Iterable[Entity]) -> int:
    """How many entities start inside another and end outside it."""
    count = 0
    open_ends: list[int] = []
    for entity in sorted(entities, key=reading_order):
        while open_ends and open_ends[0] <= entity.start:
            heapq.heappop(open_ends)
        if open_ends and open_ends[0] < entity.end:
            count += 1
        heapq.heappush(open_ends, entity.end)
    return count


def layers(spans: Sequence[Span]) -> list[int]:
    """For each span the lowest layer that is free at its start, so that no layer overlaps itself.

    `spans` are sorted by start.
    """
    taken: list[tuple[int, int]] = []  # (end, layer)
    free: list[int] = []
    result = []
    for start, end in spans:
        while taken and taken[0][0] <= start:
            heapq.heappush(free, heapq.heappop(taken)[1])
        layer = heapq.heappop(free) if free else len(taken)
        heapq.heappush(taken, (end, layer))
        result.append(layer)
    return result


def depth(entities: Iterable[Entity]) -> int:
    """The most entities that cover one character."""
    spans = sorted(entity.span for entity in entities)
    return max(layers(spans), default=-1) + 1
