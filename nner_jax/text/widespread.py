"""Finds the words that stand in so many documents that listing them discloses none."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from nner_jax.core.document import Document, split_by_size
from nner_jax.text.rules import TextRules
from nner_jax.text.words import split_documents

MANY_DOCUMENTS = 10
MOST_COUNTED = 2_000_000  # Words, which bounds the memory.
_CHUNK_CHARACTERS = 500_000


def widespread_words(documents: Iterable[Document], rules: TextRules) -> frozenset[str]:
    """In lower case. Copies of a document count once."""
    counts: Counter[str] = Counter()
    for chunk in split_by_size(_distinct(documents), _CHUNK_CHARACTERS):
        words = split_documents(chunk, rules)
        lower = [spelling.lower() for spelling in words.spellings]
        for first, stop in pairwise(words.document_edges.tolist()):
            counts.update({lower[form] for form in np.unique(words.forms[first:stop]).tolist()})
        if len(counts) > MOST_COUNTED:
            counts = Counter(dict(counts.most_common(MOST_COUNTED // 2)))
    return frozenset(word for word, count in counts.items() if count >= MANY_DOCUMENTS)


def _distinct(documents: Iterable[Document]) -> Iterator[Document]:
    met: set[int] = set()
    for document in documents:
        if hash(document.text) not in met:
            met.add(hash(document.text))
            yield document
