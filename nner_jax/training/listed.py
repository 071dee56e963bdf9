"""A list of names as a source: its matches in the plain text are right, and more is unmarked.

The text has only some of the names, so its sentences are repeated with others in their place.
"""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from nner_jax.abbreviations import definitions
from nner_jax.batching import Labels, locate_entities, split_documents
from nner_jax.batching.targets import Answers, answers_in
from nner_jax.config import Config
from nner_jax.document import Document, Entity, reading_order
from nner_jax.formats import Reading
from nner_jax.formats.name_lists import read_names
from nner_jax.marking import Marking
from nner_jax.names import SHORT, Names
from nner_jax.training.annotations import PARTIAL_THRESHOLD
from nner_jax.training.copies import RULES
from nner_jax.training.holdout import sentences_of
from nner_jax.training.lessons import SAMPLE_SHARDS, Lessons
from nner_jax.training.plain_text import PlainText
from nner_jax.training.sources import Pace

SWAPPED_COPIES = 2
# A short word with so many matches is doubted if its neighbours are less a name's than any word's.
OFTEN = 5


class Listed(Lessons):
    kind = "names"
    overlap: str
    pace = Pace(700, 1, 60)
    abbreviations = True
    marking = Marking(partial=True)
    threshold = PARTIAL_THRESHOLD

    def __init__(self, config: Config, text: PlainText, overlap: str) -> None:
        super().__init__(text)
        self.name = f"{config.data.names} (data.names)"
        reading = Reading(encoding=config.data.encoding)
        listed = list(read_names(config.data.names, reading))
        reading.notes.warn(self.name)
        self._names, self.overlap = Names(listed, self.name), overlap
        self.labels, self.fingerprint = Labels(self._names.labels), self._names.fingerprint
        self._by_label: defaultdict[str, list[str]] = defaultdict(list)
        for name, label, _ in listed:
            self._by_label[label].append(name)
        self._shards = functools.lru_cache(SAMPLE_SHARDS)(self._with_copies)

    def documents(self, shard: int) -> list[Document]:
        return self._shards(shard)

    def answer(self, documents: Sequence[Document]) -> Answers:
        return [answers_in(document, self.labels) for document in documents]

    def _with_copies(self, shard: int) -> list[Document]:
        documents, random = self._matched(self.text.documents(shard)), np.random.default_rng(shard)
        others = {label: _drawn(names, random) for label, names in self._by_label.items()}
        marked = [x for document in documents for x in sentences_of(document) if x.entities]
        frames = [(x.text, list(_outermost(x.entities))) for x in marked] * SWAPPED_COPIES
        drawn = [Document(next(others[entity.label])) for _, own in frames for entity in own]
        names = self._names.added_to(drawn, self.overlap)
        for old, entities in frames:
            text, done, new = "", 0, list[Entity]()
            for entity, name in zip(entities, names, strict=False):
                text += old[done : entity.start]
                new += (each.moved(len(text)) for each in name.entities)
                text, done = text + name.text, entity.end
            text += old[done:]
            documents.append(Document(text, tuple(new), sentences=((0, len(text)),)))
        return documents

    def _matched(self, documents: Sequence[Document]) -> list[Document]:
        """A short form counts in the whole shard, since a file may not keep articles together."""
        found = without_common_words(list(self._names.added_to(documents, self.overlap)))
        defined = (pair for document in found for pair in definitions(document).items())
        shorts = [(short, entity.label, None) for short, own in defined for entity in own]
        return list(Names(shorts, self.name).added_to(found, self.overlap)) if shorts else found


def _outermost(entities: Sequence[Entity]) -> Iterator[Entity]:
    done = 0
    for entity in sorted(entities, key=reading_order):
        if entity.start >= done:
            done = entity.end
            yield entity


def _drawn(names: Sequence[str], random: np.random.Generator) -> Iterator[str]:
    while True:
        yield from (names[index] for index in random.permutation(len(names)))


def without_common_words(documents: Sequence[Document]) -> list[Document]:
    """A listed "lead" or "May" counts only where it stands among words as other names do."""
    words = split_documents(documents, RULES)
    first, last = locate_entities(words, documents).T
    lower = np.unique([word.lower() for word in words.spellings], return_inverse=True)[1]
    forms = np.pad(lower[words.forms], 1, constant_values=len(lower))
    usual = np.bincount(forms) / len(forms)
    name = np.where(first == last, forms[first + 1], -1 - np.arange(len(first)))
    _, name, counts = np.unique(name, return_inverse=True, return_counts=True)
    evidence = np.zeros(len(first))  # The log-odds of a match's neighbours, by the other names'.
    for neighbours in (forms[first], forms[last + 2]):
        pairs = name * len(usual) + neighbours
        _, pair, own = np.unique(pairs, return_inverse=True, return_counts=True)
        seen = np.bincount(neighbours)[neighbours] - own[pair]
        expected = usual[neighbours] * (len(first) - counts[name])
        evidence += np.log((seen + 1) / (expected + 1))
    texts = (entity.text for document in documents for entity in document.entities)
    is_plain = np.array([len(x) <= SHORT and x.isalpha() and not x.isupper() for x in texts], bool)
    is_doubted = is_plain & ((counts >= OFTEN) & (np.bincount(name, evidence) < 0))[name]
    kept = iter((~is_doubted | (evidence > 1)).tolist())
    return [replace(x, entities=tuple(compress(x.entities, kept))) for x in documents]
