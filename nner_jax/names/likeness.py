"""How well a name fits a mention, term by term. A name may say less than it, but not more."""

import difflib
import functools
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence

# How alike two terms count, by what relates them.
SAME_STEM = 0.9  # "epileptic" and "epilepsy".
SYNONYM = 0.85
TYPO = 0.85
LEAST_TYPO_LENGTH = 7
LEAST_TYPO_RATIO = 0.88
OPTIONAL_WEIGHT = 0.25  # Of a term that names often do without, as "syndrome".
MENTION_POWER = 0.5  # So that "severe cystitis" is still cystitis.
_ENDING = re.compile(
    r"(?<=....)([st](?:ic|is|ia|y)|ical|ic|ian|ia|ism|ity|iv|ion|al|ous|ing|ed|y)$"
)


class Likeness:
    def __init__(self, keys: Sequence[str], rewordings: Mapping[str, Sequence[str]]) -> None:
        """`keys` are the terms of all the names."""
        self._counts = Counter(" ".join(keys).split())
        self._names = len(keys)
        self._rewordings = rewordings

    def of(self, mention: Sequence[str], name: Sequence[str]) -> float:
        """From 0 to 1."""
        if not _marks(name) <= _marks(mention):
            return 0
        has_context = len(mention) > 1  # Words are synonyms only beside others.
        alike = [[self._of_terms(term, other, has_context) for other in name] for term in mention]
        of_mention = self._covered(mention, list(map(max, alike)))
        of_name = self._covered(name, list(map(max, zip(*alike, strict=True))))
        return float(of_name * of_mention**MENTION_POWER)

    def _covered(self, terms: Sequence[str], shares: Sequence[float]) -> float:
        weights = list(map(self._weight, terms))
        total = sum(weight * share for weight, share in zip(weights, shares, strict=True))
        return total / sum(weights)

    def _weight(self, term: str) -> float:
        rarity = 1 + math.log((1 + self._names) / (1 + self._counts[term]))
        return OPTIONAL_WEIGHT * rarity if "" in self._rewordings.get(term, ()) else rarity

    def _of_terms(self, term: str, other: str, has_context: bool) -> float:
        if term == other:
            return 1
        if _stem(term) == _stem(other):
            return SAME_STEM
        if has_context and other in self._rewordings.get(term, ()):
            return SYNONYM
        return TYPO if term not in self._counts and _is_typo(term, other) else 0


def _marks(terms: Sequence[str]) -> set[str]:
    """One number or letter tells "IL-2" from "IL-3", and "hepatitis B" from "hepatitis C"."""
    return {term for term in terms if len(term) == 1 or term.isdecimal()}


@functools.lru_cache(1 << 16)
def _stem(term: str) -> str:
    return _ENDING.sub("", term).rstrip("st")


def _is_typo(term: str, other: str) -> bool:
    """Only the middle may differ: "nephro-" is not "neuro-", and "-ate" is not "-ite"."""
    has_same_edges = term[:3] == other[:3] and term[-2:] == other[-2:]
    if len(term) < LEAST_TYPO_LENGTH or abs(len(term) - len(other)) > 1 or not has_same_edges:
        return False
    return difflib.SequenceMatcher(None, term, other).ratio() >= LEAST_TYPO_RATIO
