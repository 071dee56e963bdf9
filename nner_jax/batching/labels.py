"""A model's labels, and the classes that its head chooses among."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Bool, Float

from nner_jax.core.document import Document, Span

# Labels that share a span this often are meant to. So are rarer ones that make a thousandth of
# all spans; the rest are slips.
COMMON_COMBINATION = 20


@dataclass(frozen=True)
class Labels:
    """A head gives each span one class: a label, or a combination of labels that go together."""

    names: tuple[str, ...]
    combinations: tuple[tuple[str, ...], ...] = ()
    are_rivals: bool = True  # If not, each label of a span is learned as true by itself.

    @classmethod
    def of(cls, documents: Sequence[Document], combinations: bool = True) -> "Labels":
        counts: Counter[tuple[str, ...]] = Counter()
        for document in documents:
            counts.update(labels_by_span(document).values())
        names = tuple(sorted(set().union(*counts)))
        if not combinations:
            return cls(names)
        enough = min(COMMON_COMBINATION, counts.total() / 1000)
        common = [labels for labels in counts if len(labels) > 1 and counts[labels] >= enough]
        return cls(names, tuple(sorted(common)))

    def joined(self, other: "Labels") -> "Labels":
        names = sorted({*self.names, *other.names})
        combinations = sorted({*self.combinations, *other.combinations})
        return Labels(tuple(names), tuple(combinations))

    @cached_property
    def classes(self) -> tuple[tuple[str, ...], ...]:
        return *((name,) for name in self.names), *self.combinations

    def classes_of(self, labels: tuple[str, ...]) -> list[int]:
        """The class of a span's labels, from 1. An unlearned combination has several."""
        if labels in self._ids:
            return [self._ids[labels]]
        return [self._ids[(label,)] for label in labels]

    def share_of_each(self, classes: Sequence[int]) -> float:
        """The probability of each of the classes that `classes_of` gave."""
        return 1 / len(classes) if self.are_rivals else 1.0

    def scores(
        self, probabilities: Float[np.ndarray, "spans L"]
    ) -> Float[np.ndarray, "spans names"]:
        """The probability of each span's best label, and of each other label together with it."""
        if not self.are_rivals:  # The head has chosen.
            return probabilities
        if not self.combinations:
            is_best = probabilities.argmax(axis=1)[:, None] == np.arange(len(self.names))
            return probabilities * is_best
        best = (probabilities @ self._members).argmax(axis=1)
        return (probabilities * self._members.T[best]) @ self._members

    @cached_property
    def _ids(self) -> dict[tuple[str, ...], int]:
        return {labels: index for index, labels in enumerate(self.classes, start=1)}

    @cached_property
    def _members(self) -> Bool[np.ndarray, "L names"]:
        return np.array([[name in labels for name in self.names] for labels in self.classes])


def labels_by_span(document: Document) -> dict[Span, tuple[str, ...]]:
    found: defaultdict[Span, set[str]] = defaultdict(set)
    for entity in document.entities:
        found[entity.start, entity.end].add(entity.label)
    return {span: tuple(sorted(labels)) for span, labels in found.items()}
