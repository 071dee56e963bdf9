"""Which names and sentences a model met in training. Their hashes are part of its format."""

import hashlib
import re
import zlib
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from jaxtyping import UInt32, UInt64

from nner_jax.core.document import Document
from nner_jax.text.sentences import starts_in

_MARKS = re.compile(r"[\W_]+")
_UNIQUE = 20  # Letters.


def hash_name(text: str) -> int:
    """A hash that ignores case and spaces."""
    return zlib.crc32("".join(text.lower().split()).encode(errors="surrogatepass"))


def hash_names(documents: Iterable[Document]) -> UInt32[np.ndarray, " names"]:
    hashes = {hash_name(entity.text) for document in documents for entity in document.entities}
    return np.array(sorted(hashes), np.uint32)


def hash_sentences(documents: Iterable[Document]) -> UInt64[np.ndarray, " sentences"]:
    """Hashes of the sentences that have an entity, or are too long to recur by chance.

    Only letters and digits count.
    """
    hashes = []
    for document in documents:
        entity_starts = sorted(entity.start for entity in document.entities)
        for start, end in pairwise([0, *starts_in(document), len(document.text)]):
            plain = _MARKS.sub("", document.text[start:end].casefold())
            has_entity = bisect_left(entity_starts, start) < bisect_left(entity_starts, end)
            if has_entity or len(plain) >= _UNIQUE:
                digest = hashlib.sha256(plain.encode(errors="surrogatepass")).digest()
                hashes.append(int.from_bytes(digest[:8]))
    return np.array(hashes, np.uint64)


@dataclass(frozen=True, eq=False)
class Seen:
    """The hashes of what a model or a source has met."""

    # Of the entities and of the labelled sentences that it has learned from.
    names: UInt32[np.ndarray, " names"] = field(default_factory=lambda: np.zeros(0, np.uint32))
    sentences: UInt64[np.ndarray, " known"] = field(default_factory=lambda: np.zeros(0, np.uint64))
    # Of the sentences of its dev and test sets.
    held_out: UInt64[np.ndarray, " held"] = field(default_factory=lambda: np.zeros(0, np.uint64))

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "Seen":
        return cls(hash_names(documents), np.unique(hash_sentences(documents)))

    @classmethod
    def by_any(cls, parts: Iterable["Seen"]) -> "Seen":
        """All that any of them has learned from."""
        parts = [cls(), *parts]
        names = np.unique(np.concatenate([part.names for part in parts]))
        sentences = np.unique(np.concatenate([part.sentences for part in parts]))
        return cls(names, sentences)
