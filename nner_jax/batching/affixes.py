"""Hashed parts of a word, which an unseen word shares with seen ones. Part of the model format."""

import re
import string
import zlib
from collections.abc import Sequence

import numpy as np
from jaxtyping import Int

BUCKETS = 8192
AFFIXES = 10
SHAPE = 8  # Its place among them. The others ignore case.
CASELESS = np.delete(np.arange(AFFIXES), SHAPE)
_SHAPES = str.maketrans(string.ascii_letters + string.digits, "a" * 26 + "A" * 26 + "0" * 10)
_LONG_RUN = re.compile(r"a{4,}|A{4,}|0{4,}")


def affixes(word: str) -> tuple[str, ...]:
    """Four beginnings, four endings, the shape, and the stem without a number or a plural."""
    low = word.lower()
    beginnings = low[:2], low[:3], low[:4], low[:6]
    endings = low[-2:], low[-3:], low[-4:], low[-5:]
    return *beginnings, *endings, _shape(word), low.rstrip("0123456789s")


def hash_affixes(words: Sequence[str]) -> Int[np.ndarray, "F affixes"]:
    by_kind = enumerate(zip(*map(affixes, words), strict=True))
    return np.array([_hashes(*each) for each in by_kind], np.int32).reshape(AFFIXES, -1).T


def hash_capital_shapes(words: Sequence[str]) -> Int[np.ndarray, " F"]:
    return np.array(_hashes(SHAPE, [_shape(word.upper()) for word in words]), np.int32)


def _shape(word: str) -> str:
    return _LONG_RUN.sub(lambda run: run[0][:3], word.translate(_SHAPES))


def _hashes(kind: int, parts: Sequence[str]) -> list[int]:
    start = zlib.crc32(str(kind).encode())
    return [zlib.crc32(part.encode("utf-8", "surrogatepass"), start) % BUCKETS for part in parts]
