"""Fills the arrays of a batch."""

import math
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from jaxtyping import Int, UInt32

from nner_jax.batching.packing import Rows
from nner_jax.batching.passages import cut_passages, join_sentences
from nner_jax.batching.targets import Targets, Unmarked
from nner_jax.core.document import Document
from nner_jax.text import TextRules, Words, split_documents

if TYPE_CHECKING:  # It imports SciPy, which prediction does without.
    from nner_jax.batching.label_sampling import LabelSampler

FEW_LABELS = 32
Table = Mapping[str, np.ndarray]


class Batch(NamedTuple):
    """Rows of words, as a network takes them: NumPy's arrays on the host, and JAX's in a step."""

    segments: Int[Any, "R W"]  # The sentence of each word, from 1 in each row; 0 is padding.
    hashes: UInt32[Any, "R W"]  # Of each word's spelling.
    inputs: Mapping[str, Any]  # What the encoder's lexicon made; the first two axes are R and W.
    targets: Any = None  # The `Targets` of the rows, in training.
    platform: Any = None  # The `Platform`, which a step adds.
    cases: Any = None  # [R, W]: which of `text.words.CASES` each word has.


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

    def __init__(
        self,
        words: Words,
        lexicon: Lexicon,
        targets: Targets | None = None,
        label_sampler: "LabelSampler | None" = None,
    ) -> None:
        self._label_sampler = label_sampler
        self.words = words
        self._lexicon = lexicon
        self._table = lexicon.look_up(words)
        slots = self._table["slots"]
        edges = words.sentence_edges
        if lexicon.context:
            room = min(lexicon.context, lexicon.window) - lexicon.margin
            edges = join_sentences(edges, words.document_edges, slots, room)
        self.passages = cut_passages(edges, slots, lexicon.window, lexicon.margin)
        self._targets = targets
        if targets is not None:
            # The targets that start in each passage. The densest passage bounds those of any row.
            bounds = self.passages.first, self.passages.stop
            self._target_edges = np.searchsorted(targets.first, bounds)
            counts = np.diff(self._target_edges, axis=0)
            places_per_slot = max(1, math.ceil((counts / self.passages.slots).max()))
            self.target_shape = places_per_slot, targets.unmarked is not None

    def lay_out(self, rows: Rows) -> Layout:
        shape = len(rows.passages), rows.width
        # For each passage of the batch: its row, its words, and its first slot in that row.
        members = np.fromiter(chain.from_iterable(rows.passages), int)
        row = np.repeat(np.arange(shape[0]), list(map(len, rows.passages)))
        first, stop, slots = (column[members] for column in self.passages)
        slots_before = np.cumsum(slots) - slots
        slot = slots_before - slots_before[np.searchsorted(row, row)]
        # For each word of the batch: which of the passages it is in, and how far into it.
        sizes = stop - first
        member = np.repeat(np.arange(len(members)), sizes)
        within = np.arange(len(member)) - (np.cumsum(sizes) - sizes)[member]
        here = row[member], slot[member] + within

        words = np.zeros(shape, np.int32)
        words[here] = first[member] + within
        passages = np.zeros(shape, np.int32)
        passages[here] = members[member]
        is_word = np.zeros(shape, bool)
        is_word[here] = True
        begins = is_word & self.words.begins_sentence[words]
        begins[row, slot] = True
        segments = np.where(is_word, np.cumsum(begins, axis=1, dtype=np.int32), 0)
        placed = np.stack([row, slot, first, stop], axis=1).tolist()
        return Layout(words, passages, segments, placed)

    def batch(self, rows: Rows) -> Batch:
        layout = self.lay_out(rows)
        forms = self.words.forms[layout.words]
        return Batch(
            segments=layout.segments,
            hashes=self.words.hashes[forms],
            cases=self.words.cases[forms],
            inputs=self._lexicon.inputs(self._table, self.words, layout),
            targets=None if self._targets is None else self._place(self._targets, layout),
        )

    def _place(self, targets: Targets, layout: Layout) -> Targets:
        """The corpus's targets that lie in a batch, by row and slot."""
        rows, width = layout.words.shape
        shape = rows, self.target_shape[0] * width
        placed = Targets.of_columns(np.zeros(shape, column.dtype) for column in targets.columns)
        filled = [0] * rows
        for row, slot, first, stop in layout.placed:
            starting_here = np.arange(*self._target_edges[:, layout.passages[row, slot]])
            inside = starting_here[targets.last[starting_here] < stop]
            here = row, slice(filled[row], filled[row] + len(inside))
            filled[row] += len(inside)
            for column, source in zip(placed.columns, targets.columns, strict=True):
                column[here] = source[inside]
            for column in (placed.first, placed.last, placed.head_first, placed.head_last):
                column[here] += slot - first
        return self._with_coverage(placed, targets.unmarked, layout)

    def _with_coverage(self, placed: Targets, unmarked: Unmarked | None, layout: Layout) -> Targets:
        sampler = self._label_sampler
        seeds = layout.words[:, 0].tolist()
        if unmarked is None:
            return sampler.sampled(placed, [[] for _ in seeds], seeds) if sampler else placed
        documents = np.searchsorted(self.words.document_edges, layout.words, "right") - 1
        coverages = unmarked.of_document[documents]
        if not sampler:
            return placed._replace(unmarked=unmarked.tables[coverages])
        # A source with few labels says nothing of those that chance would draw.
        covered = [np.flatnonzero(table[0] < 1).tolist() for table in unmarked.tables]
        few = [labels if len(labels) <= FEW_LABELS else [] for labels in covered]
        wanted = [
            [label for table in set(row) for label in few[table]] for row in coverages.tolist()
        ]
        placed = sampler.sampled(placed, wanted, seeds)
        assert placed.row_labels
        by_row = zip(placed.row_labels.ids, coverages, strict=True)
        return placed._replace(
            unmarked=np.stack([unmarked.tables[..., ids][row] for ids, row in by_row])
        )


def examples_for_each(
    readers: Sequence[tuple[TextRules, Lexicon]], documents: Sequence[Document]
) -> list[Examples]:
    """The documents as each of several networks reads them. A worker process can run this."""
    return [Examples(split_documents(documents, rules), lexicon) for rules, lexicon in readers]
