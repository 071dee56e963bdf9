"""Fills the arrays of a batch."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from jaxtyping import Int, UInt32

from nner_jax.batching.packing import Rows
from nner_jax.batching.passages import cut_passages
from nner_jax.batching.targets import Targets
from nner_jax.batching.words import Words

Table = Mapping[str, np.ndarray]


class Batch(NamedTuple):
    """NumPy arrays on the host, and JAX's inside a step."""

    segments: Int[Any, "R W"]  # The passage of each word, from 1 in each row; 0 is padding.
    hashes: UInt32[Any, "R W"]  # Of each word's spelling.
    inputs: Mapping[str, Any]  # What the encoder's lexicon made; the first two axes are R and W.
    targets: Any = None  # The `Targets` of the rows, in training.


class Layout(NamedTuple):
    """Where a batch holds what. Padding has segment 0, and repeats word 0."""

    words: Int[np.ndarray, "R W"]
    passages: Int[np.ndarray, "R W"]
    segments: Int[np.ndarray, "R W"]
    placed: list[tuple[int, int, int, int]]  # (row, first slot, first word, stop word)


@runtime_checkable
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
    """Words ready to be batched, with their targets if they are for training."""

    def __init__(self, words: Words, lexicon: Lexicon, targets: Targets | None = None) -> None:
        self.words = words
        self._lexicon = lexicon
        self._table = lexicon.look_up(words)
        self.passages = cut_passages(
            words.sentence_edges, self._table["slots"][words.forms], lexicon.window, lexicon.margin
        )
        self._targets = targets
        if targets is not None:
            # The targets that start in each passage. The densest passage bounds those of any row.
            self._target_edges = np.searchsorted(targets.first, self.passages[:2])
            self._density = (np.diff(self._target_edges, axis=0) / self.passages.slots).max()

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
            targets=None if self._targets is None else self._place(self._targets, layout),
        )

    def _place(self, targets: Targets, layout: Layout) -> Targets:
        rows, width = layout.words.shape
        shape = rows, math.ceil(self._density * width)
        placed = Targets(*(np.zeros(shape, column.dtype) for column in targets))
        filled = [0] * rows
        for row, slot, first, stop in layout.placed:
            own = np.arange(*self._target_edges[:, layout.passages[row, slot]])
            own = own[targets.last[own] < stop]
            here = row, slice(filled[row], filled[row] + len(own))
            filled[row] += len(own)
            for column, source in zip(placed, targets, strict=True):
                column[here] = source[own]
            for column in (placed.first, placed.last, placed.head_first, placed.head_last):
                column[here] += slot - first
        return placed
