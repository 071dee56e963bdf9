"""Fills the arrays of a batch."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
from jaxtyping import Int, UInt32

from nner_jax.batching.packing import Rows
from nner_jax.batching.passages import cut_passages
from nner_jax.batching.words import Words

Table = Mapping[str, np.ndarray]


class Batch(NamedTuple):
    """NumPy arrays on the host, and JAX's inside a step."""

    segments: Int[Any, "R W"]  # The passage of each word, from 1 in each row; 0 is padding.
    hashes: UInt32[Any, "R W"]  # Of each word's spelling.
    inputs: Mapping[str, Any]  # What the encoder's lexicon made; the first two axes are R and W.
    # The label of a span by its first word and its length: 0 for no entity. Only in training.
    gold: Int[Any, "R W S"] = None


class Layout(NamedTuple):
    """Where a batch holds what. Padding has segment 0, and repeats word 0."""

    words: Int[np.ndarray, "R W"]
    passages: Int[np.ndarray, "R W"]
    segments: Int[np.ndarray, "R W"]
    placed: list[tuple[int, int, int, int]]  # (row, first slot, first word, stop word)


class Lexicon(Protocol):
    """The host's half of an encoder: it turns spellings into ids."""

    @property
    def window(self) -> int:
        """The most slots that one passage may take."""

    @property
    def margin(self) -> int:
        """The slots that a passage takes beyond those of its words."""

    def look_up(self, words: Words) -> Table:
        """Arrays by distinct spelling. "slots" says how many slots each takes in a row."""

    def inputs(self, table: Table, words: Words, layout: Layout) -> Table:
        """The encoder's arrays for one batch."""


class Examples:
    """Words ready to be batched. `gold` holds (first word, last word, label from 1)."""

    def __init__(
        self, words: Words, lexicon: Lexicon, gold: Int[np.ndarray, "entities 3"] | None = None
    ) -> None:
        self.words = words
        self._lexicon = lexicon
        self._table = lexicon.look_up(words)
        self._gold = None if gold is None else gold[np.argsort(gold[:, 0], kind="stable")].T.copy()
        self.passages = cut_passages(
            words.sentence_edges, self._table["slots"][words.forms], lexicon.window, lexicon.margin
        )

    def lay_out(self, rows: Rows) -> Layout:
        words, passages, segments = np.zeros((3, len(rows.passages), rows.width), np.int32)
        placed = []
        for row, members in enumerate(rows.passages):
            slot = 0
            for segment, passage in enumerate(members, start=1):
                first, stop, slots = (int(column[passage]) for column in self.passages)
                here = row, slice(slot, slot + stop - first)
                words[here], passages[here], segments[here] = (
                    np.arange(first, stop),
                    passage,
                    segment,
                )
                placed.append((row, slot, first, stop))
                slot += slots
        return Layout(words, passages, segments, placed)

    def batch(self, rows: Rows) -> Batch:
        layout = self.lay_out(rows)
        return Batch(
            segments=layout.segments,
            hashes=self.words.hashes[self.words.forms[layout.words]],
            inputs=self._lexicon.inputs(self._table, self.words, layout),
            gold=None if self._gold is None else _gold_table(self._gold, layout),
        )


def _gold_table(gold: Int[np.ndarray, "3 entities"], layout: Layout) -> Int[np.ndarray, "R W S"]:
    rows, width = layout.words.shape
    table = np.zeros((rows, width, width), np.int16)
    for row, slot, first, stop in layout.placed:
        starting_here = gold[:, slice(*np.searchsorted(gold[0], (first, stop)))]
        firsts, lasts, labels = starting_here[:, starting_here[1] < stop]
        table[row, slot + firsts - first, lasts - firsts] = labels
    return table
