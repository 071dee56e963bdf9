"""What a head is taught: a short list of spans. Every span that is not listed is no entity."""

from collections.abc import Sequence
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


def gold_targets(words: Words, documents: Sequence[Document], labels: Labels) -> Targets:
    """A target for each span with entities, if its edges are those of words."""
    classes = []
    for document in documents:
        by_span = labels_by_span(document)
        classes += [labels.class_of(by_span[e.start, e.end]) for e in document.entities]
    rows = np.unique(np.c_[locate_entities(words, documents), classes].astype(np.int32), axis=0)
    first, last, label = rows[rows[:, 0] >= 0].T.copy()
    return Targets(first, last, label, np.ones(len(first), np.float32))
