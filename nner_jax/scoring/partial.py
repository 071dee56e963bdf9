"""Matches entities that have one label and overlap, for the lenient score."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nner_jax.core.document import Key


class Match(NamedTuple):
    """A gold entity, a predicted one, or a pair of them."""

    start: int
    has_gold: bool
    has_predicted: bool


def partial_matches(gold: Iterable[Key], predicted: Iterable[Key]) -> Iterator[Match]:
    """Pairs as many as can be: each entity, as it ends, with the other side's next to end."""
    edges = []
    for is_predicted, keys in ((False, gold), (True, predicted)):
        for key in keys:
            start, end, _ = key
            edges.append((start, True, key, is_predicted))
            edges.append((end, False, key, is_predicted))
    # By label and side: the ends and starts of the open entities, as a heap.
    unpaired: defaultdict[tuple[str, bool], list[tuple[int, int]]] = defaultdict(list)
    for _, opens, (start, end, label), is_predicted in sorted(edges):
        same_side = unpaired[label, is_predicted]
        other_side = unpaired[label, not is_predicted]
        if opens:
            heapq.heappush(same_side, (end, start))
        elif same_side and same_side[0] == (end, start):
            heapq.heappop(same_side)
            if other_side:
                heapq.heappop(other_side)
                yield Match(start, has_gold=True, has_predicted=True)
            else:
                yield Match(start, has_gold=not is_predicted, has_predicted=is_predicted)
