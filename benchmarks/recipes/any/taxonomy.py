"""The types of types.txt, and how WordNet's nouns hang below them."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.recipes.any.wordnet import WordNet

NAME = "named entity"
TERM = "term"
MOST_BETWEEN = 2  # Of WordNet's hypernyms between a noun and its type, which are labels too.


class Type(NamedTuple):
    names: list[str]
    wider: list[str]
    coarse: list[str]  # The labels of `english` that a name of this type may have.


class Kind(NamedTuple):
    """What a thing is: a type, and perhaps narrower nouns for it."""

    type: str
    nouns: tuple[str, ...] = ()


def lines_of(name: str) -> list[str]:
    lines = Path(__file__).with_name(name).read_text("utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def _items(cell: str) -> list[str]:
    return [item.strip() for item in cell.split(",") if item.strip()]


class Taxonomy:
    def __init__(self, wordnet: WordNet) -> None:
        self.wordnet = wordnet
        self.types: dict[str, Type] = {}
        self.meant_by: dict[str, str] = {}  # The type that a noun means.
        for line in lines_of("types.txt"):
            names, wider, nouns, coarse = line.split("|")
            name = _items(names)[0]
            inherited = [label for other in _items(wider) for label in self.types[other].coarse]
            self.types[name] = Type(_items(names), _items(wider), coarse.split() or inherited)
            self.meant_by |= dict.fromkeys([*_items(nouns), *_items(names)], name)
        del self.meant_by[TERM]
        self.kind_of_noun = functools.cache(self._kind_of_noun)
        self.labels = functools.cache(self._labels)

    def lineage(self, name: str) -> Iterator[str]:
        """A type and all that are wider."""
        yield name
        for wider in self.types[name].wider:
            yield from self.lineage(wider)

    def is_under(self, name: str, wider: str) -> bool:
        return wider in self.lineage(name)

    def suits(self, kind: Kind, coarse: str) -> bool:
        return coarse in self.types[kind.type].coarse

    def kind_of_sense(self, offset: str, root: str, coarse: str = "") -> Kind | None:
        """By its nearest hypernym that means a type under `root`, which suits `coarse`."""
        between: list[str] = []
        for sense in self.wordnet.upward(offset):
            # WordNet's first word for a country is "state".
            is_country = "country" in sense.words and "state" in sense.words
            for word in ["country"] if is_country else sense.words[:2]:
                name = self.meant_by.get(word, "")
                if name and self.is_under(name, root):
                    if coarse and not self.suits(Kind(name), coarse):
                        return None
                    return Kind(name, (*between[1 : 1 + MOST_BETWEEN], word))
            between.append(sense.words[0])
        return None

    def _kind_of_noun(self, noun: str, coarse: str = "") -> Kind | None:
        """What a thing is that a text calls so. With `coarse`, it is a name of that label."""
        lemma = noun if noun in self.meant_by else self.wordnet.lemma(noun)
        if lemma in self.meant_by:
            kind = Kind(self.meant_by[lemma], (lemma,))
            return kind if not coarse or self.suits(kind, coarse) else None
        for offset in self.wordnet.offsets.get(lemma, [])[: 2 if coarse else 1]:
            for root in (NAME,) if coarse else (NAME, TERM):
                kind = self.kind_of_sense(offset, root, coarse)
                if kind and not self.wordnet.senses[offset].is_instance:
                    return Kind(kind.type, (lemma, *kind.nouns))
        if " " in noun and (kind := self._kind_of_noun(noun.partition(" ")[2], coarse)):
            return Kind(kind.type, (noun, *kind.nouns))
        return None

    def _labels(self, kind: Kind) -> tuple[str, ...]:
        names = [name for wider in self.lineage(kind.type) for name in self.types[wider].names]
        labels = dict.fromkeys(label.lower() for label in (*kind.nouns, *names))
        return tuple(label for label in labels if label != TERM)
