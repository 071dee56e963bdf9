"""A model's labels, and the classes that its head chooses among."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Bool, Float

from nner_jax.document import Document, Span

# Labels that share a span this often are meant to. So are rarer ones that make a thousandth of
# all spans; the rest are slips.
COMMON_COMBINATION = 20


@dataclass(frozen=True)
class Labels:
    """A head gives each span one class: a label, or a combination of labels that go together."""

    names: tuple[str, ...]
    combinations: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def of(cls, documents: Sequence[Document], combinations: bool = True) -> "Labels":
        counts = Counter(own for d in documents for own in labels_by_span(d).values())
        enough = min(COMMON_COMBINATION, counts.total() / 1000)
        learned = [own for own in counts if combinations and own[1:] and counts[own] >= enough]
        return cls(tuple(sorted(set().union(*counts))), tuple(sorted(learned)))

    def joined(self, other: "Labels") -> "Labels":
        names, combinations = {*self.names, *other.names}, {*self.combinations, *other.combinations}
        return Labels(tuple(sorted(names)), tuple(sorted(combinations)))

    @cached_property
    def classes(self) -> tuple[tuple[str, ...], ...]:
        return *((name,) for name in self.names), *self.combinations

    def class_of(self, own: tuple[str, ...]) -> int:
        """Counted from 1. Of a combination that is not learned, the last label counts."""
        return self._ids.get(own) or self._ids[own[-1:]]

    def scores(
        self, probabilities: Float[np.ndarray, "spans L"]
    ) -> Float[np.ndarray, "spans names"]:
        """The probability of each span's best label, and of each other label together with it."""
        if not self.combinations:
            is_best = probabilities.argmax(axis=1)[:, None] == np.arange(len(self.names))
            return probabilities * is_best
        best = (probabilities @ self._members).argmax(axis=1)
        return (probabilities * self._members.T[best]) @ self._members

    @cached_property
    def _ids(self) -> dict[tuple[str, ...], int]:
        return {own: index for index, own in enumerate(self.classes, start=1)}

    @cached_property
    def _members(self) -> Bool[np.ndarray, "L names"]:
        return np.array([[name in own for name in self.names] for own in self.classes])


def labels_by_span(document: Document) -> dict[Span, tuple[str, ...]]:
    found: defaultdict[Span, set[str]] = defaultdict(set)
    for entity in document.entities:
        found[entity.start, entity.end].add(entity.label)
    return {span: tuple(sorted(labels)) for span, labels in found.items()}
