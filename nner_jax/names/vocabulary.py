"""The names that entities are linked to, and the search for a mention's nearest ones."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nner_jax.formats.lists import ListedName
from nner_jax.names.likeness import Likeness
from nner_jax.names.medical_words import in_plain_words, name_of_formula
from nner_jax.names.nearest import TrigramIndex
from nner_jax.names.rewording import rewordings
from nner_jax.names.terms import terms_of

NEAR_ENOUGH = 0.75
MOST_COMPARED = 12  # Of the names with the most similar letters, term by term.
JOINED = 0.95  # The score of a name with the same letters, in words that are joined or split.
JOINED_COSINE = 0.5
BROADER = 0.85  # The score of "Kidney Diseases" for "nephrotoxicity".
LEAST_INEXACT = 5  # Letters. A shorter mention has too few to be near anything.
ANY_LABEL = ""
REMEMBERED = 50_000  # Mentions.
LONGEST_MENTION = 20  # Terms.


class Thing(NamedTuple):
    kb_id: str | None
    name: str  # The first that the vocabulary gives it.


class Link(NamedTuple):
    things: tuple[Thing, ...]  # Several if they tie.
    score: float


class Section(NamedTuple):
    """The names of one label. The lists after `things` have an item for each name."""

    things: list[Thing]
    names: list[str]
    keys: list[str]  # Its terms.
    owners: list[int]  # Indices into `things`.
    uses: list[int]  # How often annotated text has it so.
    rewordings: dict[str, list[str]]


def sections_of(listed: Iterable[ListedName]) -> dict[str, Section]:
    """By label, in lower case. A list's name for an id comes before any in annotated text."""
    sections: defaultdict[str, Section] = defaultdict(lambda: Section([], [], [], [], [], {}))
    owners: dict[tuple[str, str], int] = {}
    preferred: dict[str, str] = {}

    def add(entry: ListedName, uses: int) -> None:
        key = " ".join(terms_of(entry.name))
        label = entry.label.casefold() if entry.is_labelled else ANY_LABEL
        section = sections[label]
        name = entry.preferred or entry.name
        if entry.kb_id:
            name = preferred.setdefault(entry.kb_id, name)
        owner = owners.setdefault((label, entry.kb_id or name), len(section.things))
        if owner == len(section.things):
            section.things.append(Thing(entry.kb_id, name))
        if key:
            section.names.append(entry.name)
            section.keys.append(key)
            section.owners.append(owner)
            section.uses.append(uses)

    mentions: Counter[ListedName] = Counter()
    for entry in listed:
        if not entry.is_mention:
            add(entry, uses=0)
        elif entry.kb_id:
            mentions[entry] += 1
    for entry, uses in mentions.most_common():
        add(entry, uses)
    for section in sections.values():
        section.rewordings.update(rewordings(_keys_by_thing(section)))
    return {label: section for label, section in sections.items() if section.keys}


def _keys_by_thing(section: Section) -> Iterator[list[str]]:
    keys: defaultdict[int, list[str]] = defaultdict(list)
    for owner, key in zip(section.owners, section.keys, strict=True):
        keys[owner].append(key)
    return (list(dict.fromkeys(of_thing)) for of_thing in keys.values())


class Vocabulary:
    """`version` changes with its content."""

    def __init__(self, searches: dict[str, "Search"], version: str) -> None:
        self.searches = searches
        self.version = version
        self.nearest = functools.lru_cache(REMEMBERED)(self._nearest)

    def has_names_for(self, label: str) -> bool:
        return ANY_LABEL in self.searches or label.casefold() in self.searches

    def _nearest(self, mention: str, label: str) -> Link | None:
        """Among the names of that label, and those that have none."""
        searches = (self.searches.get(name) for name in (label.casefold(), ANY_LABEL))
        links = (search.nearest(mention) for search in searches if search)
        return max(filter(None, links), key=lambda link: link.score, default=None)


class Search:
    """A section, with what finds its names."""

    def __init__(self, section: Section, index: TrigramIndex) -> None:
        self.section = section
        self.index = index
        self._likeness = Likeness(section.keys, section.rewordings)
        self._rows: dict[str, tuple[int, ...]] = {}  # By key.
        for row, key in enumerate(section.keys):
            self._rows[key] = (*self._rows.get(key, ()), row)

    def nearest(self, mention: str) -> Link | None:
        terms = terms_of(mention)
        if not 0 < len(terms) <= LONGEST_MENTION:
            return None
        rows, score = self._nearest_rows(terms)
        plain = terms_of(name_of_formula(mention)) or in_plain_words(terms)
        if score < BROADER and plain != terms:
            broader, its_score = self._nearest_rows(plain)
            if BROADER * its_score > max(score, NEAR_ENOUGH):
                rows = broader
                score = round(BROADER * its_score, 3)
        rows = [row for row in rows if _may_be(mention, self.section.names[row])]
        if not rows:
            return None
        ranks = [self._rank(mention, row) for row in rows]
        best = max(ranks)
        owners = {
            self.section.owners[row] for row, rank in zip(rows, ranks, strict=True) if rank == best
        }
        things = sorted((self.section.things[owner] for owner in owners), key=str)
        return Link(tuple(things), score)

    def _nearest_rows(self, terms: Sequence[str]) -> tuple[Sequence[int], float]:
        if rows := self._rows.get(" ".join(terms)):
            return rows, 1.0
        if len("".join(terms)) < LEAST_INEXACT:
            return [], 0
        keys = self.section.keys
        found = self.index.neighbours(terms)
        order = np.argsort(-found.cosines, kind="stable")[:MOST_COMPARED]
        similar = [keys[row] for row in found.rows[order].tolist()]
        listed = (key for key in self._varied(terms) if key in self._rows)
        scores = {key: self._likeness.of(terms, key.split()) for key in [*similar, *listed]}
        letters = sorted("".join(terms))
        for key, cosine in zip(similar, found.cosines[order].tolist(), strict=True):
            if (
                cosine > JOINED_COSINE
                and key.count(" ") != len(terms) - 1
                and sorted(key.replace(" ", "")) == letters
            ):
                scores[key] = JOINED
        score = max(scores.values(), default=0)
        if score < NEAR_ENOUGH:
            return [], 0
        nearest = [key for key in scores if scores[key] == score]
        return [row for key in nearest for row in self._rows[key]], min(round(score, 3), 0.999)

    def _varied(self, terms: Sequence[str]) -> Iterator[str]:
        """With a synonym for one term, or without it."""
        for place, term in enumerate(terms):
            for other in (*self.section.rewordings.get(term, ()), ""):
                yield " ".join(sorted([*terms[:place], other, *terms[place + 1 :]])).strip()

    def _rank(self, mention: str, row: int) -> tuple[int, bool, bool, bool]:
        """Among equally near names. An exact preferred name beats a synonym."""
        section = self.section
        name = section.names[row]
        is_preferred = name == section.things[section.owners[row]].name
        is_exact = name.casefold() == mention.casefold()
        return section.uses[row], is_exact, is_preferred, name == mention


def _may_be(mention: str, name: str) -> bool:
    """A short name in capitals is told by them: "AIDS" is not "aid"."""
    is_acronym = name.isupper() and len(name) <= 4 and name.isalpha()
    return not (is_acronym and mention.islower())
