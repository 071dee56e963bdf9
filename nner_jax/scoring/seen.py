"""Which names and sentences a model met in training. Their hashes are part of its format."""

import hashlib
import re
import zlib
from bisect import bisect_left
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from jaxtyping import UInt32, UInt64

from nner_jax.document import Document
from nner_jax.text.sentences import sentence_starts

_MARKS = re.compile(r"[\W_]+")
_UNIQUE = 20  # Letters.


def hash_name(text: str) -> int:
    """Ignores case and spaces."""
    return zlib.crc32("".join(text.lower().split()).encode(errors="surrogatepass"))


def hash_names(documents: Iterable[Document]) -> UInt32[np.ndarray, " names"]:
    hashes = {hash_name(entity.text) for document in documents for entity in document.entities}
    return np.array(sorted(hashes), np.uint32)


def hash_sentences(documents: Iterable[Document]) -> UInt64[np.ndarray, " sentences"]:
    """Of the letters and digits of each that has an entity or is too long to recur by chance."""
    hashes = []
    for document in documents:
        text, marked = document.text, sorted(entity.start for entity in document.entities)
        starts = [start for start, _ in document.sentences or ()] or sentence_starts(text)
        for start, end in pairwise([0, *starts, len(text)]):
            plain = _MARKS.sub("", text[start:end].casefold())
            if len(plain) >= _UNIQUE or bisect_left(marked, start) < bisect_left(marked, end):
                digest = hashlib.sha256(plain.encode(errors="surrogatepass")).digest()
                hashes.append(int.from_bytes(digest[:8]))
    return np.array(hashes, np.uint64)
