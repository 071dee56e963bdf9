"""Invents the names inside a flat teacher's names, from what it marks alone elsewhere."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from benchmarks.recipes.building import with_entities
from nner_jax import Document, Entity
from nner_jax.core.document import Key
from nner_jax.text import split_words

INNER = ("PERSON", "GPE", "LOC", "ORG", "NORP")
OUTER = ("ORG", "FAC", "EVENT", "LAW", "WORK_OF_ART", "PRODUCT", "LOC")
MOST_WORDS = 6
PURITY = 0.6  # The share of a name's marks that its usual label must have.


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
        self._labels = {}
        for name, counts in marks.items():
            if label := self._sure_label(name, counts):
                self._labels[name] = label
        people = [name.split() for name, label in self._labels.items() if label == "PERSON"]
        first_names = Counter(words[0] for words in people if len(words) > 1)
        self._given_names = {
            name for name, count in first_names.items() if count > 3 and not self._is_common(name)
        }

    def added(self, document: Document) -> Document:
        found: list[Key] = []
        for entity in document.entities:
            if entity.label in OUTER:
                found += self._inside(entity, document.text)
        return with_entities(document, found)

    def _sure_label(self, name: str, counts: Counter[str]) -> str:
        ((label, count),) = counts.most_common(1)
        if label not in INNER or not name[0].isupper() or self._is_common(name):
            return ""
        # "United" and "Bureau" are short for a name, and are none inside it.
        if label == "ORG" and " " not in name and not name.isupper():
            return ""
        return label if count >= PURITY * counts.total() and (count > 1 or " " in name) else ""

    def _inside(self, outer: Entity, text: str) -> Iterator[Key]:
        """From the left, the longest each time."""
        begin, stop = bare(outer)
        core = re.fullmatch(r"(?s)\W*(?:The )?(.*?)\W*", text[begin:stop])
        begin, stop = begin + core.start(1), begin + core.end(1)
        words, starts, ends = split_words(text[begin:stop])
        first = 0
        while first < len(words):
            follows_link = first > 0 and words[first - 1] in ("of", "for", "in", "at", ",", "the")
            for last in reversed(range(first, min(first + MOST_WORDS, len(words)))):
                start, end = begin + starts[first], begin + ends[last]
                label = self._label(text[start:end], words[first : last + 1])
                is_alone = not text[end : end + 1].isalnum() and end - start > 1
                if not (label and is_alone) or (start, end) == (begin, stop):
                    continue
                # A last word is the head, as in "Red Army"; and "North America" holds no name.
                if follows_link or (outer.label != "LOC" and (end < stop or label == "GPE")):
                    yield start, end, label
                    first = last
                    break
            first += 1

    def _label(self, name: str, words: Sequence[str]) -> str:
        """A known name's label, PERSON for a given name and a surname, or else ""."""
        if name in self._labels:
            return self._labels[name]
        if len(words) != 2 or name != " ".join(words):
            return ""
        given, surname = words
        is_given = given in self._given_names and self._labels.get(given) != "GPE"
        return "PERSON" if is_given and surname.istitle() and not self._is_common(surname) else ""

    def _is_common(self, word: str) -> bool:
        if not word.isalpha() or word.isupper():
            return False
        return 10 * self._word_counts[word.lower()] > self._word_counts[word]
