"""Hashed parts of a word, which an unseen word shares with seen ones. Part of the model format."""

import re
import string
import zlib
from collections.abc import Iterable, Sequence
from itertools import repeat
from operator import itemgetter

import numpy as np
from jaxtyping import Int

BUCKETS = 8192
AFFIXES = 10
SHAPE = 8  # Its place among them. The others ignore case.
CASELESS = np.delete(np.arange(AFFIXES), SHAPE)
_SHAPES = str.maketrans(string.ascii_letters + string.digits, "a" * 26 + "A" * 26 + "0" * 10)
_LONG_RUN = re.compile(r"a{4,}|A{4,}|0{4,}")


def hash_affixes(words: Sequence[str]) -> Int[np.ndarray, "F affixes"]:
    """Four beginnings, four endings, the shape, and the stem without a number or a plural."""
    lower = list(map(str.lower, words))
    beginnings = [map(itemgetter(slice(size)), lower) for size in (2, 3, 4, 6)]
    endings = [map(itemgetter(slice(-size, None)), lower) for size in (2, 3, 4, 5)]
    stems = map(str.rstrip, lower, repeat("0123456789s"))
    kinds = [*beginnings, *endings, _shapes(words), stems]
    return np.stack([_hashes(kind, parts) for kind, parts in enumerate(kinds)], axis=1)


def hash_capital_shapes(words: Sequence[str]) -> Int[np.ndarray, " F"]:
    return _hashes(SHAPE, _shapes(list(map(str.upper, words))))


def _shapes(words: Sequence[str]) -> Iterable[str]:
    long = list(map(str.translate, words, repeat(_SHAPES)))
    short = {shape: _LONG_RUN.sub(lambda run: run[0][:3], shape) for shape in set(long)}
    return map(short.__getitem__, long)


def _hashes(kind: int, parts: Iterable[str]) -> Int[np.ndarray, " F"]:
    """Chained `map`s keep the loop out of the interpreter."""
    encoded = map(str.encode, parts, repeat("utf-8"), repeat("surrogatepass"))
    sums = map(zlib.crc32, encoded, repeat(zlib.crc32(str(kind).encode())))
    return (np.fromiter(sums, np.uint32) % BUCKETS).astype(np.int32)
