"""The key of a name, which is the same for all the ways in which a text may spell it."""

import functools
import unicodedata
from collections.abc import Iterable

import regex

from nner_jax.text.folding import fold

# Within a name these marks may come and go, as in "IL-2", "St. Ives" and "Quenby, Inc".
LOOSE_MARKS = frozenset("-.,")
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{Mn}+")
_STROKED = str.maketrans("øłđħıØŁĐĦ", "oldhiOLDH")


@functools.lru_cache(1 << 16)
def plain(word: str) -> str:
    """In lower case and without accents."""
    if word.isascii():
        return word.lower()
    return without_accents(fold(word).casefold())


def without_accents(word: str) -> str:
    letters = _ACCENTS.sub("", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", letters).translate(_STROKED)


def joined(key: str, word: str) -> str:
    """The key of a name with one more plain word. Numbers stay apart: "1-2" is not "12"."""
    are_numbers = key[-1:].isdecimal() and word[0].isdecimal()
    return f"{key} {word}" if are_numbers else key + word


def key_of(words: Iterable[str]) -> str:
    return functools.reduce(joined, map(plain, words), "")
