"""What a head is taught: a short list of spans, and the chance that it lacks an entity."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from nner_jax.batching.labels import Labels, labels_by_span
from nner_jax.batching.words import Words, locate_entities
from nner_jax.document import Document


class Targets(NamedTuple):
    """Of a corpus, by word and in order; or of a batch, by row and slot, padded with weight 0."""

    first: Int[Any, "*R T"]
    last: Int[Any, "*R T"]
    label: Int[Any, "*R T"]  # One of `Labels.classes`, from 1.
    # The probability of that label. What a span's weights lack to 1 is for "no entity".
    weight: Float[Any, "*R T"]
    # The words among which its head is: all of the span, where the data does not say.
    head_first: Int[Any, "*R T"]
    head_last: Int[Any, "*R T"]
    # The probability that an entity of each class is not listed: outside the listed spans, and
    # inside them. By document of a corpus, or by row and slot. None if it is 0 throughout.
    unmarked: Float[Any, "... 2 L"] | None = None

    @property
    def columns(self) -> tuple[Any, ...]:
        return self[:-1]


def gold_targets(words: Words, documents: Sequence[Document], labels: Labels) -> Targets:
    """A target for each span with entities, if its edges are those of words."""
    spans, found = iter(locate_entities(words, documents).tolist()), {}
    for document, edges in zip(documents, pairwise(words.document_edges.tolist()), strict=True):
        by_span, own = labels_by_span(document), slice(*edges)
        for entity, (first, last) in zip(document.entities, spans, strict=False):
            head = first, last
            if entity.head and first >= 0:
                head_first = edges[0] + np.searchsorted(words.ends[own], entity.head[0], "right")
                head_last = edges[0] + np.searchsorted(words.starts[own], entity.head[1]) - 1
                head = (head_first, head_last) if head_first <= head_last else head
            if first >= 0:
                found[first, last] = labels.class_of(by_span[entity.start, entity.end]), *head
    rows = np.array([(*span, *found[span]) for span in sorted(found)], np.int32).reshape(-1, 5)
    first, last, label, head_first, head_last = rows.T.copy()
    return Targets(first, last, label, np.ones(len(rows), np.float32), head_first, head_last)
