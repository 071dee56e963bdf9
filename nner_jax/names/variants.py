"""Decides whether some words of a text are a listed name, given that they have its key."""

import enum
import functools
from typing import NamedTuple

from nner_jax.names.spelling import LOOSE_MARKS, joined, key_of, plain, without_accents
from nner_jax.text.folding import fold
from nner_jax.text.tokeniser import split_words

SHORT = 5  # Characters. A name so short with a capital, as "May" or "ALL", is told by its case.
LEAST_PART = 4  # Letters. "health care" is "healthcare", but "not able" is not "notable".
LONGEST_ABBREVIATION = 4  # Letters before a stop.
_AFTER_COMMA = frozenset("inc ltd llc llp plc co corp jr sr".split())


class Fit(enum.IntEnum):
    NONE = 0
    DOUBTFUL = 1  # A short word in lower case, of a list in capitals.
    VARIANT = 2
    EXACT = 3  # Apart from spaces and case.


class Spelling(NamedTuple):
    words: tuple[str, ...]
    has_sentence_end: bool = False  # Within it.
    opens_sentence: bool = False

    @property
    def solid(self) -> list[str]:
        """Its words without the loose marks between them."""
        edges = (0, len(self.words) - 1)
        return [
            word for at, word in enumerate(self.words) if at in edges or word not in LOOSE_MARKS
        ]

    @property
    def key(self) -> str:
        return key_of(self.solid)

    def gaps(self) -> dict[int, str]:
        """The marks between its words, by the length of the key before them."""
        gaps: dict[int, str] = {}
        key = plain(self.words[0])
        for word in self.words[1:]:
            gaps.setdefault(len(key), "")
            if word in LOOSE_MARKS:
                gaps[len(key)] += word
            else:
                key = joined(key, plain(word))
        return gaps


def listed_spelling(name: str) -> Spelling:
    """Without a last stop, which a text may leave out."""
    if name.isascii() and name.isalpha():
        return Spelling((name,))
    words, _, _ = split_words(name, None, ("Hangul",))
    if len(words) > 1 and words[-1] == ".":
        words.pop()
    return Spelling(tuple(words if name.isascii() else map(fold, words)))


@functools.lru_cache(1 << 14)
def fit(found: Spelling, listed: Spelling, list_is_in_capitals: bool) -> Fit:
    by_case = _fit_of_letters(found, listed, list_is_in_capitals)
    if [word.lower() for word in found.words] == [word.lower() for word in listed.words]:
        is_short = len("".join(listed.words)) <= SHORT  # Its marks count too, as in "L-dopa".
        return by_case if is_short else Fit.EXACT
    return min(by_case, Fit.VARIANT) if _has_credible_gaps(found, listed) else Fit.NONE


def _fit_of_letters(found: Spelling, listed: Spelling, list_is_in_capitals: bool) -> Fit:
    """A short name has few letters to be told by, so their case and accents count."""
    name = "".join(listed.solid)
    letters = "".join(found.solid)
    if len(name) > SHORT:
        return Fit.EXACT
    if name == name.lower():
        is_another_word = len(name) < LEAST_PART and letters.lower() != name
        return Fit.NONE if is_another_word else Fit.EXACT
    name = without_accents(name)
    letters = without_accents(letters)
    if letters in (name, name.upper()):
        return Fit.EXACT
    if not list_is_in_capitals:
        return Fit.NONE
    is_tiny = len(name) < LEAST_PART
    if letters.islower():
        return Fit.NONE if is_tiny else Fit.DOUBTFUL
    return Fit.NONE if is_tiny and found.opens_sentence else Fit.VARIANT


def _has_credible_gaps(found: Spelling, listed: Spelling) -> bool:
    """A text may leave out any gap or mark of a name, but add only some."""
    listed_gaps = listed.gaps()
    gaps = found.gaps()
    key = found.key
    edges = [0, *gaps, len(key)]
    for at, (place, marks) in enumerate(gaps.items(), start=1):
        before = key[edges[at - 1] : place]
        after = key[place : edges[at + 1]]
        added = set(marks).difference(listed_gaps.get(place, ""))
        if "," in added and after not in _AFTER_COMMA:
            return False
        if "." in added and (found.has_sentence_end or len(before) > LONGEST_ABBREVIATION):
            return False
        if added and before[-1:].isdecimal() and after[:1] == " ":  # "1.5" is not "1-5".
            return False
        cuts_a_word = place not in listed_gaps and before[-1:].isalpha() and after[:1].isalpha()
        if cuts_a_word and not marks and min(len(before), len(after)) < LEAST_PART:
            return False
    return True
