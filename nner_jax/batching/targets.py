"""What a head is taught: a short list of spans. Every span that is not listed is no entity."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from nner_jax.batching.words import Words, locate_entities
from nner_jax.document import Document


class Targets(NamedTuple):
    """Of a corpus, by word and in order; or of a batch, by row and slot, padded with weight 0."""

    first: Int[Any, "*R T"]
    last: Int[Any, "*R T"]
    label: Int[Any, "*R T"]  # From 1.
    # The probability of that label. What a span's weights lack to 1 is for "no entity".
    weight: Float[Any, "*R T"]


def gold_targets(words: Words, documents: Sequence[Document], labels: Sequence[str]) -> Targets:
    """The entities whose edges are those of words. Of a span's labels, the last counts."""
    ids = {label: index for index, label in enumerate(labels, start=1)}
    entities = (entity for document in documents for entity in document.entities)
    spans = map(tuple, locate_entities(words, documents).tolist())
    by_span = {span: ids[e.label] for span, e in zip(spans, entities, strict=True) if span[0] >= 0}
    rows = [(*span, label) for span, label in sorted(by_span.items())]
    first, last, label = np.array(rows, np.int32).reshape(-1, 3).T.copy()
    return Targets(first, last, label, np.ones(len(rows), np.float32))
