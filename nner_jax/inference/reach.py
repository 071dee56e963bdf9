"""Counts the gold entities that a model cannot predict, whatever its weights."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Int

from nner_jax.batching import Examples
from nner_jax.core.document import Document
from nner_jax.text import locate_entities

REASONS = ("inside_word", "unseen_label", "beyond_span_limit", "across_sentences")


def out_of_reach(
    examples: Examples, documents: Sequence[Document], labels: Sequence[str], limit: int | None
) -> Int[np.ndarray, " entities"]:
    """For each entity, the index of the first of `REASONS` that applies, or else -1."""
    words = examples.words
    first, last = locate_entities(words, documents).T
    inside_word = (first < 0) | words.continues_token[first] | words.continues_token[last + 1]

    known = set(labels)
    entities = (entity for document in documents for entity in document.entities)
    unseen_label = np.array([entity.label not in known for entity in entities], bool)

    beyond_span_limit = last - first >= (limit or np.inf)

    # The added passage owns nothing, but keeps the look-up safe when there is no other.
    owner = examples.passages.owner(first, last)
    owner_first = np.append(examples.passages.first, 0)[owner]
    owner_stop = np.append(examples.passages.stop, 0)[owner]
    sentence = np.cumsum(words.begins_sentence)
    across = (first < owner_first) | (last >= owner_stop) | (sentence[first] != sentence[last])

    causes = inside_word, unseen_label, beyond_span_limit, across
    return np.select(causes, range(len(REASONS)), -1)


def count_reasons(reasons: Int[np.ndarray, " entities"]) -> dict[str, int]:
    return {reason: int((reasons == index).sum()) for index, reason in enumerate(REASONS)}
