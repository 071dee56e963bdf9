"""Invents the names inside a flat teacher's names, from what it marks alone elsewhere."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from benchmarks.recipes.building import with_entities
from nner_jax import Document, Entity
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
    def __init__(self, documents: Sequence[Document]) -> None:
        marks: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._words = Counter(word for each in documents for word in split_words(each.text)[0])
        for document in documents:
            for entity in document.entities:
                marks[document.text[slice(*bare(entity))]][entity.label] += 1
        self._labels = {}
        for name, counts in marks.items():
            ((label, count),) = counts.most_common(1)
            is_sure = count >= PURITY * counts.total() and (count > 1 or " " in name)
            # "United" and "Bureau" are short for a name, and are none inside it.
            is_sure &= label != "ORG" or " " in name or name.isupper()
            if label in INNER and is_sure and name[0].isupper() and not self._is_common(name):
                self._labels[name] = label
        people = (x.split() for x, label in self._labels.items() if label == "PERSON")
        firsts = Counter(words[0] for words in people if words[1:])
        self._given = {x for x, count in firsts.items() if count > 3 and not self._is_common(x)}

    def added(self, document: Document) -> Document:
        outer = (entity for entity in document.entities if entity.label in OUTER)
        return with_entities(document, [x for each in outer for x in self._in(each, document.text)])

    def _in(self, outer: Entity, text: str) -> Iterator[tuple[int, int, str]]:
        """From the left, the longest each time."""
        begin, stop = bare(outer)
        name = re.fullmatch(r"(?s)\W*(?:The )?(.*?)\W*", text[begin:stop])
        begin, stop = begin + name.start(1), begin + name.end(1)
        words, starts, ends = split_words(text[begin:stop])
        first = 0
        while first < len(words):
            for last in reversed(range(first, min(first + MOST_WORDS, len(words)))):
                start, end = begin + starts[first], begin + ends[last]
                label = self._label(text[start:end], words[first : last + 1])
                after_of = first > 0 and words[first - 1] in ("of", "for", "in", "at", ",", "the")
                # A last word is the head, as in "Red Army"; and "North America" holds no name.
                is_part = after_of or (end < stop and outer.label != "LOC")
                is_alone = not text[end : end + 1].isalnum() and len(text[start:end]) > 1
                if (
                    label
                    and is_alone
                    and (start, end) != (begin, stop)
                    and (is_part or (label == "GPE" and outer.label != "LOC"))
                ):
                    yield start, end, label
                    first = last
                    break
            first += 1

    def _label(self, name: str, words: Sequence[str]) -> str:
        is_person = len(words) == 2 and words[0] in self._given and name == " ".join(words)
        is_person = is_person and words[1].istitle() and not self._is_common(words[1])
        return self._labels.get(name) or "PERSON" * (
            is_person and self._labels.get(words[0]) != "GPE"
        )

    def _is_common(self, word: str) -> bool:
        return (
            word.isalpha()
            and 10 * self._words[word.lower()] > self._words[word]
            and not word.isupper()
        )
