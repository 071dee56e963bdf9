"""Tells a listed name such as "lead" or "May" from the common word that is spelled like it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from jaxtyping import Float, Int

from nner_jax.core.document import Document
from nner_jax.names.variants import SHORT
from nner_jax.sources.copies import PLAIN_RULES
from nner_jax.text import locate_entities, split_documents

# A short word with so many matches is doubted if its neighbours are less a name's than any word's.
OFTEN = 5


def without_common_words(documents: Sequence[Document]) -> list[Document]:
    """A doubted word keeps only the matches that stand among words as other names do."""
    words = split_documents(documents, PLAIN_RULES)
    first, last = locate_entities(words, documents).T
    _, in_lower_case = np.unique([word.lower() for word in words.spellings], return_inverse=True)
    # One more place at either end, so that every match has neighbours.
    forms = np.pad(in_lower_case[words.forms], 1, constant_values=len(in_lower_case))
    frequency = np.bincount(forms) / len(forms)
    # Matches of one word share a number by that word, and each longer match has its own.
    numbers = np.where(first == last, forms[first + 1], -1 - np.arange(len(first)))
    _, name, matches = np.unique(numbers, return_inverse=True, return_counts=True)

    evidence = _evidence(forms[first], name, frequency) + _evidence(
        forms[last + 2], name, frequency
    )
    name_is_doubted = (matches >= OFTEN) & (np.bincount(name, evidence) < 0)
    entities = [entity for document in documents for entity in document.entities]
    may_be_common = np.array([_may_be_common(entity.text) for entity in entities], bool)
    is_kept = iter((~(may_be_common & name_is_doubted[name]) | (evidence > 1)).tolist())
    return [
        replace(document, entities=tuple(entity for entity in document.entities if next(is_kept)))
        for document in documents
    ]


def _evidence(
    neighbours: Int[np.ndarray, " matches"],
    name: Int[np.ndarray, " matches"],
    frequency: Float[np.ndarray, " F"],
) -> Float[np.ndarray, " matches"]:
    """The log-odds of each match's neighbour beside the other names, against anywhere."""
    pairs = name * len(frequency) + neighbours
    _, pair, beside_this_name = np.unique(pairs, return_inverse=True, return_counts=True)
    beside_others = np.bincount(neighbours)[neighbours] - beside_this_name[pair]
    expected = frequency[neighbours] * (len(name) - np.bincount(name)[name])
    return np.log((beside_others + 1) / (expected + 1))


def _may_be_common(name: str) -> bool:
    return len(name) <= SHORT and name.isalpha() and not name.isupper()
