"""Counts the gold entities that a model cannot predict, whatever its weights."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Int

from nner_jax.batching import Examples, locate_entities
from nner_jax.document import Document

REASONS = ("inside_word", "unseen_label", "beyond_span_limit", "across_sentences")


def out_of_reach(
    examples: Examples, documents: Sequence[Document], labels: Sequence[str], limit: int | None
) -> Int[np.ndarray, " entities"]:
    """For each entity, the index of the first of `REASONS` that applies, or else -1."""
    passages, continues_token = examples.passages, examples.words.continues_token
    first, last = locate_entities(examples.words, documents).T
    # The added passage owns nothing, but keeps the look-up safe when there is no other.
    owner = passages.owner(first, last)
    owner_first, owner_stop = (np.append(edges, 0)[owner] for edges in passages[:2])
    known, sentences = set(labels), np.cumsum(examples.words.begins_sentence)
    causes = (
        (first < 0) | continues_token[first] | continues_token[last + 1],
        np.array([e.label not in known for d in documents for e in d.entities], bool),
        last - first >= (limit or np.inf),
        (first < owner_first) | (last >= owner_stop) | (sentences[first] != sentences[last]),
    )
    return np.select(causes, range(len(REASONS)), -1)


def count_reasons(reasons: Int[np.ndarray, " entities"]) -> dict[str, int]:
    return {reason: int((reasons == index).sum()) for index, reason in enumerate(REASONS)}
