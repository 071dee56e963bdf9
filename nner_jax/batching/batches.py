"""Fills the arrays of a batch."""

import math
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from jaxtyping import Int, UInt32

from nner_jax.batching.packing import Rows
from nner_jax.batching.passages import cut_passages, join_sentences
from nner_jax.batching.targets import Targets
from nner_jax.batching.words import Words, split_documents
from nner_jax.document import Document
from nner_jax.text import TextRules

Table = Mapping[str, np.ndarray]


class Batch(NamedTuple):
    """NumPy arrays on the host, and JAX's inside a step."""

    segments: Int[Any, "R W"]  # The sentence of each word, from 1 in each row; 0 is padding.
    hashes: UInt32[Any, "R W"]  # Of each word's spelling.
    inputs: Mapping[str, Any]  # What the encoder's lexicon made; the first two axes are R and W.
    targets: Any = None  # The `Targets` of the rows, in training.
    platform: Any = None  # The `Platform`, which a step adds.


class Layout(NamedTuple):
    """Where a batch holds what. Padding has segment 0, and repeats word 0."""

    words: Int[np.ndarray, "R W"]
    passages: Int[np.ndarray, "R W"]
    segments: Int[np.ndarray, "R W"]
    placed: list[list[int]]  # Each passage's row, first slot, first word and stop word.


@runtime_checkable
class Lexicon(Protocol):
    """The host's half of an encoder: it turns spellings into ids."""

    @property
    def window(self) -> int:
        """The most slots that one passage may take."""

    @property
    def margin(self) -> int:
        """The slots that a passage takes beyond those of its words."""

    @property
    def context(self) -> int:
        """The most slots of a passage that joins several sentences; 0 joins none."""

    def look_up(self, words: Words) -> Table:
        """Arrays for `inputs`. "slots" says how many slots each word takes in a row."""

    def inputs(self, table: Table, words: Words, layout: Layout) -> Table:
        """The encoder's arrays for one batch."""


class Examples:
    """Words ready to be batched, with their targets if they are for training."""

    def __init__(self, words: Words, lexicon: Lexicon, targets: Targets | None = None) -> None:
        self.words = words
        self._lexicon = lexicon
        self._table = lexicon.look_up(words)
        slots, edges = self._table["slots"], words.sentence_edges
        if lexicon.context:
            room = min(lexicon.context, lexicon.window) - lexicon.margin
            edges = join_sentences(edges, words.document_edges, slots, room)
        self.passages = cut_passages(edges, slots, lexicon.window, lexicon.margin)
        self._targets = targets
        if targets is not None:
            # The targets that start in each passage. The densest passage bounds those of any row.
            self._target_edges = np.searchsorted(targets.first, self.passages[:2])
            counts = np.diff(self._target_edges, axis=0)
            places_per_slot = max(1, math.ceil((counts / self.passages.slots).max()))
            self.target_shape = places_per_slot, targets.unmarked is not None

    @classmethod
    def of_each(
        cls, readers: Sequence[tuple[TextRules, Lexicon]], documents: Sequence[Document]
    ) -> list["Examples"]:
        return [cls(split_documents(documents, rules), lexicon) for rules, lexicon in readers]

    def lay_out(self, rows: Rows) -> Layout:
        words, passages = np.zeros((2, len(rows.passages), rows.width), np.int32)
        is_word, begins = np.zeros((2, *words.shape), bool)
        members = np.fromiter(chain.from_iterable(rows.passages), int)
        row = np.repeat(np.arange(len(words)), list(map(len, rows.passages)))
        first, stop, slots = (column[members] for column in self.passages)
        before, sizes = np.cumsum(slots) - slots, stop - first
        slot = before - before[np.searchsorted(row, row)]
        member = np.repeat(np.arange(len(members)), sizes)
        within = np.arange(len(member)) - (np.cumsum(sizes) - sizes)[member]
        here = row[member], slot[member] + within
        words[here], passages[here] = first[member] + within, members[member]
        is_word[here] = begins[row, slot] = True
        placed = np.stack([row, slot, first, stop], axis=1).tolist()
        begins |= is_word & self.words.begins_sentence[words]
        return Layout(words, passages, np.cumsum(begins, axis=1, dtype=np.int32) * is_word, placed)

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
        shape = rows, self.target_shape[0] * width
        placed = Targets(*(np.zeros(shape, column.dtype) for column in targets.columns))
        filled = [0] * rows
        for row, slot, first, stop in layout.placed:
            own = np.arange(*self._target_edges[:, layout.passages[row, slot]])
            own = own[targets.last[own] < stop]
            here = row, slice(filled[row], filled[row] + len(own))
            filled[row] += len(own)
            for column, source in zip(placed.columns, targets.columns, strict=True):
                column[here] = source[own]
            for column in (placed.first, placed.last, placed.head_first, placed.head_last):
                column[here] += slot - first
        if targets.unmarked is None:
            return placed
        documents = np.searchsorted(self.words.document_edges, layout.words, "right") - 1
        return placed._replace(unmarked=targets.unmarked[documents])
