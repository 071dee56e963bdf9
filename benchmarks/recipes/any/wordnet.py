"""Reads the nouns of WordNet 3.0's database, as Debian's package wordnet-base has it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_ENDINGS = (("ies", "y"), ("es", ""), ("s", ""))


class Sense(NamedTuple):
    words: list[str]
    wider: list[str]  # The offsets of its hypernyms.
    is_instance: bool  # One named thing, and no kind of things.


class WordNet:
    def __init__(self, folder: Path) -> None:
        self.senses = dict(map(_sense, _rows(folder / "data.noun")))
        self.offsets = {  # By lemma, the commonest sense first.
            _spaced(row[0]): row[-int(row[2]) :] for row in _rows(folder / "index.noun")
        }
        self._singulars = {_spaced(row[0]): _spaced(row[1]) for row in _rows(folder / "noun.exc")}
        others = (row for part in ("verb", "adj") for row in _rows(folder / f"index.{part}"))
        self._other_parts = {_spaced(row[0]) for row in others}
        # By lemma: how often a tagged corpus has it as its first noun, and as anything else.
        self._counts: defaultdict[str, Counter[bool]] = defaultdict(Counter)
        for key, number, count in _rows(folder / "cntlist.rev"):
            lemma, _, place = key.partition("%")
            self._counts[_spaced(lemma)][place[0] == "1" and number == "1"] += int(count)

    def lemma(self, noun: str) -> str:
        """The singular in lower case, or "" if it is no noun."""
        noun = noun.lower()
        singulars = [noun.removesuffix(old) + new for old, new in _ENDINGS if noun.endswith(old)]
        spellings = [noun, self._singulars.get(noun, ""), *reversed(singulars)]
        return next((spelling for spelling in spellings if spelling in self.offsets), "")

    def is_plain(self, lemma: str) -> bool:
        """Whether the word nearly always has its first sense as a noun."""
        if counts := self._counts.get(lemma):
            return counts[True] >= 0.7 * counts.total()
        return len(self.offsets[lemma]) <= 2 and lemma not in self._other_parts

    def upward(self, offset: str) -> Iterator[Sense]:
        """A sense and all its hypernyms, the nearest first."""
        level = [offset]
        while level:
            yield from map(self.senses.__getitem__, level)
            level = [wider for known in level for wider in self.senses[known].wider]


def _rows(path: Path) -> Iterator[list[str]]:
    lines = path.read_text().splitlines()
    return (line.partition(" | ")[0].split() for line in lines if not line.startswith(" "))


def _sense(row: list[str]) -> tuple[str, Sense]:
    stop = 4 + 2 * int(row[3], 16)
    pointers = list(zip(row[stop + 1 :: 4], row[stop + 2 :: 4], strict=True))
    wider = [offset for kind, offset in pointers if kind in ("@", "@i")]
    is_instance = any(kind == "@i" for kind, _ in pointers)
    return row[0], Sense(list(map(_spaced, row[4:stop:2])), wider, is_instance)


def _spaced(lemma: str) -> str:
    return lemma.replace("_", " ")
