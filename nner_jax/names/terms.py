"""The words by which a mention and a vocabulary's name are compared."""

import functools
import re

from nner_jax.names.spelling import plain
from nner_jax.text.folding import fold

_WORD = re.compile(r"[^\W\d_]+|\d+|\+")
_IDLE = frozenset("and in of s the to with".split())
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8"}
# British and American spellings, and then plurals.
_RESPELLINGS = tuple(
    (re.compile(pattern), plain_form)
    for pattern, plain_form in (
        (r"[ao]e(?=[^s]|s.)", "e"),
        (r"(?<=..)our(?=s?$)", "or"),
        (r"ph", "f"),
        (r"(?<=..)iz(?=[ea])", "is"),
        (r"(?<=..)ies$", "y"),
        (r"(?<=...)ses$", "sis"),
        (r"(?<=..[^isu])s$", ""),
        (r"(?<=....)e$", ""),
    )
)


def words_of(name: str) -> list[str]:
    if not name.isascii():
        name = " ".join(plain(fold(word)) for word in name.split())
    return _WORD.findall(name.lower())


def terms_of(name: str) -> tuple[str, ...]:
    """Its words in one spelling and one order, as the singular, without those that say nothing."""
    words = words_of(name)
    telling = [word for word in words if word not in _IDLE] or words
    return tuple(sorted(map(_term, telling)))


@functools.lru_cache(1 << 17)
def _term(word: str) -> str:
    for pattern, plain_form in _RESPELLINGS:
        word = pattern.sub(plain_form, word)
    return _ROMAN.get(word, word)
