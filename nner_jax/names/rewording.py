"""Learns from a vocabulary's synonyms which words may stand for each other: "renal", "kidney"."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import permutations

LEAST_THINGS = 2  # That have a name with either word.
LEAST_WITHOUT = 15  # Things that have a name with a word and without, if it is optional.
MOST_REWORDINGS = 4  # Of a word.
MOST_NAMES = 40  # Of one thing, that are compared.


def rewordings(names_by_thing: Iterable[Sequence[str]]) -> dict[str, list[str]]:
    """For each term, those that take its place in another name of the same thing; commonest first.

    "" is among them if names do without the term, as they may without "syndrome".
    """
    counts: Counter[tuple[str, str]] = Counter()
    for names in names_by_thing:
        if len(names) > 1:
            counts.update(_swaps(names[:MOST_NAMES]))
    found: defaultdict[str, list[str]] = defaultdict(list)
    for (term, other), things in counts.most_common():
        if (
            things >= (LEAST_THINGS if other else LEAST_WITHOUT)
            and len(found[term]) < MOST_REWORDINGS
        ):
            found[term].append(other)
    return dict(found)


def _swaps(names: Sequence[str]) -> list[tuple[str, str]]:
    in_frame = defaultdict(list)  # The terms that go with all the other terms of a name.
    for name in names:
        terms = name.split()
        for place, term in enumerate(terms):
            if len(term) > 2 and term.isalpha():
                in_frame[" ".join(terms[:place] + terms[place + 1 :])].append(term)
    swaps: set[tuple[str, str]] = set()
    for frame, terms in in_frame.items():
        if frame:
            swaps.update(permutations(terms, 2))
        if frame in names:
            swaps.update((term, "") for term in terms)
    return sorted(swaps)
