"""How the spans of one document lie to each other, and which of them may stand together."""

import heapq
from collections.abc import Iterable, Sequence

import numpy as np
from jaxtyping import Float, Int

from nner_jax.document import Document, Entity, Span, reading_order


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


def overlap_in(documents: Iterable[Document]) -> str:
    """The strictest rule that the documents follow, a slip in a thousand entities aside."""
    entities = crossings = deepest = 0
    for document in documents:
        spans = {(entity.start, entity.end): entity for entity in document.entities}.values()
        entities += len(spans)
        crossings += crossing(spans)
        deepest = max(deepest, depth(spans))
    if crossings > entities / 1000:
        return "any"
    return "nested" if deepest > 1 else "flat"


def loosest(rules: Iterable[str]) -> str:
    return max(rules, key=("flat", "nested", "any").index)


def decode(
    first: Int[np.ndarray, " spans"],
    last: Int[np.ndarray, " spans"],
    scores: Float[np.ndarray, " spans"],
    overlap: str,
) -> Int[np.ndarray, " kept"]:
    """The indices of the kept spans, left to right and outer before inner."""
    kept = np.lexsort((last, first, -scores))
    if overlap != "any":
        fits = _fits_nested if overlap == "nested" else _fits_flat
        kept = kept[np.array(fits(first[kept].tolist(), last[kept].tolist()), bool)]
    return kept[np.lexsort((-last[kept], first[kept]))]


def compatible(
    entities: Sequence[Entity], merits: Sequence[float], overlap: str
) -> tuple[Entity, ...]:
    """As `decode`, for entities, in reading order."""
    first, last = np.array([(e.start, e.end - 1) for e in entities], int).reshape(-1, 2).T
    kept = decode(first, last, np.array(merits, float), overlap)
    return tuple(sorted((entities[index] for index in kept), key=reading_order))


def longest_first(
    preferred: Sequence[Entity], others: Sequence[Entity], overlap: str
) -> tuple[Entity, ...]:
    """Where two may not stand together, the longer stays, and of equals the preferred."""
    merits = [e.end - e.start + 0.5 for e in preferred] + [e.end - e.start for e in others]
    return compatible([*preferred, *others], merits, overlap)


def _fits_flat(firsts: list[int], lasts: list[int]) -> list[bool]:
    taken: dict[int, tuple[int, int]] = {}  # The span that holds each word. It may have two labels.
    fits = []
    for first, last in zip(firsts, lasts, strict=True):
        words = range(first, last + 1)
        fits.append(taken.get(first) == (first, last) or taken.keys().isdisjoint(words))
        if fits[-1]:
            taken.update(dict.fromkeys(words, (first, last)))
    return fits


def _fits_nested(firsts: list[int], lasts: list[int]) -> list[bool]:
    latest_last: dict[int, int] = {}  # Of the kept spans that start at a word.
    earliest_first: dict[int, int] = {}  # Of those that end at one.
    fits = []
    for first, last in zip(firsts, lasts, strict=True):
        crosses = first < last and any(
            latest_last.get(word + 1, last) > last or earliest_first.get(word, first) < first
            for word in range(first, last)
        )
        fits.append(not crosses)
        if not crosses:
            latest_last[first] = max(last, latest_last.get(first, last))
            earliest_first[last] = min(first, earliest_first.get(last, first))
    return fits
