"""The labels of a run, and what each source leaves open about them."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from nner_jax.batching import Labels
from nner_jax.batching.targets import Unmarked
from nner_jax.core.coverage import Coverage

# The share of its entities that a partial source is taken to leave unmarked. Near 1, nothing holds
# a wrong guess back; so only inner names get such a share, and only if another source marks them.
UNMARKED = 0.5
UNMARKED_INSIDE = 0.9


class LabelSet(NamedTuple):
    """The labels of all the sources together."""

    labels: Labels
    complete: Collection[str] = ()  # Those that some source marks in full.

    def unmarked(
        self, coverages: Sequence[Coverage], source_labels: Collection[str]
    ) -> Unmarked | None:
        """`Targets.unmarked`, for documents with these coverages, of a source with these labels."""
        numbers = {coverage: number for number, coverage in enumerate(dict.fromkeys(coverages))}
        tables = np.array([self._table(coverage, set(source_labels)) for coverage in numbers])
        if not tables.any():
            return None
        return Unmarked(tables, np.array([numbers[coverage] for coverage in coverages]))

    def _table(
        self, coverage: Coverage, source_labels: Collection[str]
    ) -> Float[np.ndarray, "2 L"]:
        """For each class: outside the marked spans, and inside them."""
        table = np.ones((2, len(self.labels.classes)), np.float32)
        for column, labels in enumerate(self.labels.classes):
            for row, is_inside in enumerate([False, True]):
                chances = [
                    self._chance(label, coverage, source_labels, is_inside) for label in labels
                ]
                table[row, column] = math.prod(chances)
        return table

    def _chance(
        self, label: str, coverage: Coverage, source_labels: Collection[str], is_inside: bool
    ) -> float:
        """The probability that an entity of this label has no mark."""
        if not (coverage.covers(label) and label in (coverage.labels or source_labels)):
            return 1
        if is_inside and coverage.partial == "inside":
            return UNMARKED_INSIDE if label in self.complete else UNMARKED
        return UNMARKED if coverage.partial is True else 0
