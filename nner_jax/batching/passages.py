"""Passages: a sentence, several neighbours, or a window of one that is too long for a row."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

MAX_SLOTS = 512


class Passages(NamedTuple):
    """Passage p holds the words `first[p]` to `stop[p] - 1` and takes `slots[p]` slots of a row."""

    first: Int[np.ndarray, " P"]
    stop: Int[np.ndarray, " P"]
    slots: Int[np.ndarray, " P"]

    def owner(
        self, first: Int[np.ndarray, " spans"], last: Int[np.ndarray, " spans"]
    ) -> Int[np.ndarray, " spans"]:
        """The one passage whose verdict on each span counts.

        Two windows divide spans at the middle of their overlap, so no span is doubled, and any span
        that is no longer than the overlap lies wholly inside its owner.
        """
        return np.searchsorted(self.first[1:] + self.stop[:-1], first + last, side="right")


def join_sentences(
    sentence_edges: Int[np.ndarray, " sentence_edges"],
    document_edges: Int[np.ndarray, " document_edges"],
    word_slots: Int[np.ndarray, " N"],
    room: int,
) -> Int[np.ndarray, " edges"]:
    """The edges of runs of a document's sentences, each as long as fits in `room` slots."""
    slots_before = np.concatenate([[0], np.cumsum(word_slots)])[sentence_edges].tolist()
    kept = np.isin(sentence_edges, document_edges)
    begun = 0
    for edge in range(len(sentence_edges) - 1):
        if kept[edge] or slots_before[edge + 1] - begun > room:
            kept[edge] = True
            begun = slots_before[edge]
    return sentence_edges[kept]


def cut_passages(
    sentence_edges: Int[np.ndarray, " sentence_edges"],
    word_slots: Int[np.ndarray, " N"],
    window: int,
    margin: int,
) -> Passages:
    """Passages of at most `window` slots, of which the encoder needs `margin` for itself."""
    slots_before = np.concatenate([[0], np.cumsum(word_slots)])
    bounds = np.stack([sentence_edges[:-1], sentence_edges[1:]], axis=1)
    room = window - margin
    too_long = np.diff(slots_before[sentence_edges]) > room
    windows: list[tuple[int, int]] = []
    for first, stop in bounds[too_long]:
        windows += _windows(slots_before, room, first, stop)
    bounds = np.concatenate([bounds[~too_long], np.array(windows, np.int64).reshape(-1, 2)])
    first, stop = bounds[np.argsort(bounds[:, 0])].T
    return Passages(first, stop, slots_before[stop] - slots_before[first] + margin)


def _windows(
    slots_before: Int[np.ndarray, " edges"], room: int, first: int, end: int
) -> Iterator[tuple[int, int]]:
    """Windows that each repeat the last quarter of the one before."""
    while True:
        stop = int(np.searchsorted(slots_before, slots_before[first] + room, side="right")) - 1
        yield first, min(stop, end)
        if stop >= end:
            return
        first = int(np.searchsorted(slots_before, slots_before[stop] - room // 4))
