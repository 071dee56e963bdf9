"""Chooses the labels of each row, for a head that may learn thousands by their names."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from nner_jax.batching.targets import RowLabels, Targets

UNDER = 0.6  # The share of a label's spans that must have another, for that to be wider.
FREQUENCY_POWER = 0.6
SIBLING_FACTOR = 8  # "politician" teaches more about a writer than "river" does.


@dataclass(frozen=True, eq=False)
class LabelSampler:
    """A row gets the labels that it marks, and others to tell those from.

    Which label is wider than which is read off the spans that have several.
    """

    per_row: int
    counts: Float[np.ndarray, " L"]
    is_under: sparse.csr_array
    parents: Int[np.ndarray, " L"]  # The narrowest label that is wider, or -1.

    @classmethod
    def of(cls, targets: Targets, label_count: int, per_row: int) -> "LabelSampler":
        keys = targets.first.astype(np.int64) << 32 | targets.last
        spans, span = np.unique(keys, return_inverse=True)
        cells = np.ones(len(span)), (span, targets.label - 1)
        marks = sparse.csr_array(cells, (len(spans), label_count))
        counts = marks.sum(axis=0)
        together = (marks.T @ marks).tocoo()
        is_kept = (together.row != together.col) & (together.data >= UNDER * counts[together.row])
        narrow, wide = together.row[is_kept], together.col[is_kept]
        parents = np.full(label_count, -1)
        widest_first = np.argsort(-counts[wide], kind="stable")
        strict = widest_first[counts[wide[widest_first]] > counts[narrow[widest_first]]]
        for label, parent in zip(narrow[strict].tolist(), wide[strict].tolist(), strict=True):
            parents[label] = parent
        is_under = sparse.csr_array((np.ones(len(wide), bool), (narrow, wide)), together.shape)
        return cls(min(per_row, label_count), counts, is_under, parents)

    def sampled(self, targets: Targets, wanted: list[list[int]], seeds: list[int]) -> Targets:
        """A batch's targets, each row in terms of its own labels, which include its `wanted`."""
        labels = np.zeros_like(targets.label)
        ids = np.zeros((len(seeds), self.per_row), np.int32)
        for row, seed in enumerate(seeds):
            marked = targets.label[row][targets.weight[row] > 0] - 1
            ids[row] = self._choose(marked, wanted[row], np.random.default_rng(seed))
            places = np.zeros(len(self.counts) + 1, labels.dtype)
            places[ids[row] + 1] = np.arange(1, self.per_row + 1)
            labels[row] = places[targets.label[row]]
        is_under = np.stack([self.is_under[row][:, row].toarray() for row in ids])
        return targets._replace(label=labels, row_labels=RowLabels(ids, is_under))

    def _choose(
        self,
        marked: Int[np.ndarray, " marks"],
        wanted: list[int],
        random: np.random.Generator,
    ) -> Int[np.ndarray, " chosen"]:
        appeal = (self.counts + 1) ** FREQUENCY_POWER
        appeal[np.isin(self.parents, marked)] *= SIBLING_FACTOR
        waits = random.exponential(size=len(appeal)) / appeal  # The first to arrive are drawn.
        waits[wanted] = -1
        waits[marked] = -2
        return np.sort(np.argpartition(waits, self.per_row - 1)[: self.per_row])
