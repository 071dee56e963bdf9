"""How the spans of one document lie to each other."""

import heapq
from collections.abc import Iterable, Sequence

from nner_jax.document import Entity, Span, reading_order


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


def inner(entities: Iterable[Entity], outer: Iterable[Entity]) -> set[tuple[int, int, str]]:
    """The keys of the entities that lie inside a longer one of `outer`."""
    found, farthest_end = set(), -1
    both = [(entity, is_outer) for is_outer, own in enumerate([entities, outer]) for entity in own]
    for entity, is_outer in sorted(both, key=lambda x: (x[0].start, -x[0].end, x[1])):
        if is_outer:
            farthest_end = max(farthest_end, entity.end)
        elif entity.end <= farthest_end:
            found.add(entity.key)
    return found


def crossing(entities: Iterable[Entity]) -> int:
    """How many entities start inside another and end outside it."""
    count = 0
    open_ends: list[int] = []
    for entity in sorted(entities, key=reading_order):
        while open_ends and open_ends[0] <= entity.start:
            heapq.heappop(open_ends)
        count += bool(open_ends) and open_ends[0] < entity.end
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
    return max(layers(sorted((e.start, e.end) for e in entities)), default=-1) + 1
