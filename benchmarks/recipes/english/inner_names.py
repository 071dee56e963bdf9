"""Marks the names inside flat names, from what some documents mark alone.

The convention: an inner name refers to its own thing, as in "[Jerusalem] Post", "[Mississippi]
River" and "Hyatt Regency [Houston]". A part of one place's name does not, as in "San Francisco",
"New York" and "West Virginia"; nor does a part of a person's, or the short form that a name begins
with, as in "Harvard University".
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from benchmarks.recipes.editing import with_entities
from nner_jax import Document, Entity
from nner_jax.core.document import Key
from nner_jax.text import split_words

INNER = ("PERSON", "GPE", "LOC", "ORG", "NORP")
OUTER = ("ORG", "FAC", "EVENT", "LAW", "WORK_OF_ART", "PRODUCT", "LOC", "GPE")
PLACES = ("GPE", "LOC")
MOST_WORDS = 6
PURITY = 0.6  # The share of a name's marks that its usual label must have.
MANY_MARKS = 4
ALONE = 0.2  # The share of a word's uses in which it must be a whole organisation's name.
_LINKS = ("of", "for", "in", "at", ",", "the")
# A place that is named after another has one of these, as "Kent County" and "Lake Geneva" do.
_SORTS_OF_PLACE = frozenset(
    """area basin bay canal channel coast county delta desert district harbor harbour lake
    mountains peninsula plateau province region river strait township valley""".split()
)
_SORTS_OF_ORGANISATION = frozenset(
    """. , airlines bros brothers church co college company computer corp corporation entertainment
    group inc ltd motor motors party pictures plc system university""".split()
)


def bare(entity: Entity) -> tuple[int, int]:
    """Its offsets without an article or a possessive."""
    found = re.fullmatch(r"(?s)(?:[Tt]he\s+)?(.+?)(?:\s*['’]s?)?", entity.text)
    return entity.start + found.start(1), entity.start + found.end(1)


class InnerNames:
    """The names that some documents mark alone, to be found inside longer ones."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._word_counts: Counter[str] = Counter()
        marks: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for document in documents:
            words, _, _ = split_words(document.text)
            self._word_counts.update(words)
            for entity in document.entities:
                start, end = bare(entity)
                marks[document.text[start:end]][entity.label] += 1
        self._marks = Counter({name: counts.total() for name, counts in marks.items()})
        self.labels = {}
        for name, counts in marks.items():
            if label := self._sure_label(name, counts):
                self.labels[name] = label
        people = [name.split() for name, label in self.labels.items() if label == "PERSON"]
        first_names = Counter(words[0] for words in people if len(words) > 1)
        self._given_names = {
            name for name, count in first_names.items() if count > 3 and not self._is_common(name)
        }

    def added(self, document: Document) -> Document:
        found: list[Key] = []
        for entity in document.entities:
            if entity.label in OUTER and " " in entity.text:
                found += self._inside(entity, document.text)
        return with_entities(document, found)

    def _sure_label(self, name: str, counts: Counter[str]) -> str:
        if not name[0].isupper() or self._is_common(name):
            return ""
        # A team or a university is often called by its place alone.
        as_place = counts["GPE"] + counts["LOC"]
        if as_place >= MANY_MARKS and 4 * as_place >= counts.total():
            return max(PLACES, key=counts.__getitem__)
        ((label, count),) = counts.most_common(1)
        # "United" and "Bureau" are short for a name, and are none inside it.
        is_short_form = " " not in name and not name.isupper()
        is_seldom_alone = count < max(MANY_MARKS, ALONE * self._word_counts[name])
        if label == "ORG" and is_short_form and (is_seldom_alone or name.endswith("s")):
            return ""
        is_pure = count >= PURITY * counts.total() and (count > 1 or " " in name or label == "GPE")
        return label if is_pure and label in INNER else ""

    def _inside(self, outer: Entity, text: str) -> Iterator[Key]:
        """From the left, the longest each time."""
        begin, stop = bare(outer)
        core = re.fullmatch(r"(?s)\W*(?:The )?(.*?)\W*", text[begin:stop])
        begin, stop = begin + core.start(1), begin + core.end(1)
        words, starts, ends = split_words(text[begin:stop])
        first = 0
        while first < len(words):
            for last in reversed(range(first, min(first + MOST_WORDS, len(words)))):
                start, end = begin + starts[first], begin + ends[last]
                label = self._label(text[start:end], words[first : last + 1])
                is_alone = not text[end : end + 1].isalnum() and end - start > 1
                is_part = label and is_alone and (start, end) != (begin, stop)
                if is_part and label == outer.label == "ORG" and first == 0:
                    is_part = not self._is_short_for(text[start:end], text[begin:stop])
                if is_part and _refers(label, outer.label, words[:first], words[last + 1 :]):
                    yield start, end, label
                    first = last
                    break
            first += 1

    def _is_short_for(self, beginning: str, whole: str) -> bool:
        """A parent, as in "BBC News", is named alone far more often than its part is."""
        rest, _, _ = split_words(whole.removeprefix(beginning).lower())
        is_rare_alone = self._marks[beginning] < 2 * self._marks[whole]
        return is_rare_alone or _SORTS_OF_ORGANISATION.issuperset(rest)

    def _label(self, name: str, words: Sequence[str]) -> str:
        """A known name's label, PERSON for a given name and a surname, or else ""."""
        if name in self.labels:
            return self.labels[name]
        if len(words) != 2 or name != " ".join(words):
            return ""
        given, surname = words
        is_given = given in self._given_names and self.labels.get(given) != "GPE"
        return "PERSON" if is_given and surname.istitle() and not self._is_common(surname) else ""

    def _is_common(self, word: str) -> bool:
        if not word.isalpha() or word.isupper():
            return False
        return 10 * self._word_counts[word.lower()] > self._word_counts[word]


def _refers(label: str, outer: str, before: Sequence[str], after: Sequence[str]) -> bool:
    """Whether a known name is meant as itself, between these words of a longer one."""
    follows_link = bool(before) and before[-1] in _LINKS
    if outer in PLACES:
        others = {word.lower() for word in (*before, *after)}
        return label in PLACES and (follows_link or others <= _SORTS_OF_PLACE)
    if label == "ORG":  # "Air Force" in "Spanish Air Force" is no other thing.
        return follows_link or not before
    return follows_link or bool(after) or label == "GPE"  # A last word is the head: "Red Army".
