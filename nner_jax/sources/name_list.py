"""A list of names as a source: its matches in the plain text are right, and more is unmarked.

The text has only some of the names, so its sentences are repeated with others in their place.
"""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from nner_jax.batching import Labels
from nner_jax.batching.targets import SoftLabels, soft_labels_in
from nner_jax.config import DataConfig
from nner_jax.core.coverage import Coverage
from nner_jax.core.document import Document
from nner_jax.core.nesting import outermost
from nner_jax.formats import Reading
from nner_jax.formats.lists import ListedName, read_names
from nner_jax.names.abbreviations import definitions
from nner_jax.names.matching import Names
from nner_jax.sources.base import PARTIAL_THRESHOLD, Budget
from nner_jax.sources.common_words import without_common_words
from nner_jax.sources.labelled_text import SAMPLE_SHARDS, LabelledText
from nner_jax.sources.plain_text import PlainText
from nner_jax.text.dividing import sentences_of

SWAPPED_COPIES = 2


class NameListLabels(LabelledText):
    kind = "names"
    overlap: str
    budget = Budget(steps=700, least_epochs=1, most_epochs=60)
    abbreviations = True
    coverage = Coverage(partial=True)
    threshold = PARTIAL_THRESHOLD

    def __init__(self, config: DataConfig, text: PlainText, overlap: str) -> None:
        super().__init__(text)
        self.name = f"{config.names} (data.names)"
        reading = Reading(encoding=config.encoding)
        listed = list(read_names(config.names, reading))
        reading.notes.warn(self.name)
        self._names = Names(listed, self.name)
        self.labels = Labels(self._names.labels)
        self.fingerprint = self._names.fingerprint
        self.overlap = overlap
        self._by_label: defaultdict[str, list[str]] = defaultdict(list)
        for name, label in sorted((entry.name, entry.label) for entry in listed):
            self._by_label[label].append(name)
        self._shards = functools.lru_cache(SAMPLE_SHARDS)(self._labelled_shard)

    def documents(self, shard: int) -> list[Document]:
        return self._shards(shard)

    def _labelled_shard(self, shard: int) -> list[Document]:
        documents = self._matched(self.text.documents(shard))
        return documents + self._swapped_copies(documents, np.random.default_rng(shard))

    def _matched(self, documents: Sequence[Document]) -> list[Document]:
        """A short form counts in the whole shard, since a file may not keep articles together."""
        found = without_common_words(self._names.added_to(documents, self.overlap))
        short_forms: list[ListedName] = []
        for document in found:
            for short, of_short in definitions(document.text, document.entities).items():
                for definition in of_short:
                    short_forms += [ListedName(short, long.label) for long in definition.long_forms]
        if not short_forms:
            return found
        return Names(short_forms, self.name).added_to(found, self.overlap)

    def _swapped_copies(
        self, documents: Sequence[Document], random: np.random.Generator
    ) -> list[Document]:
        """Each sentence with a match, again with other names of the same labels."""
        others = {label: _drawn(names, random) for label, names in self._by_label.items()}
        sentences = [sentence for document in documents for sentence in sentences_of(document)]
        frames = [sentence for sentence in sentences if sentence.entities] * SWAPPED_COPIES
        slots = [entity for frame in frames for entity in outermost(frame.entities)]
        drawn = [Document(next(others[entity.label])) for entity in slots]
        names = iter(self._names.added_to(drawn, self.overlap))  # A name may hold others.
        return [_filled(frame, names) for frame in frames]

    def soft_labels(self, shard: int) -> SoftLabels:
        return [soft_labels_in(document, self.labels) for document in self.documents(shard)]


def _filled(frame: Document, names: Iterator[Document]) -> Document:
    """The sentence, with the next of `names` in the place of each outermost entity."""
    text = ""
    entities = []
    done = 0
    for slot in outermost(frame.entities):
        name = next(names)
        text += frame.text[done : slot.start]
        entities += [entity.moved(len(text)) for entity in name.entities]
        text += name.text
        done = slot.end
    text += frame.text[done:]
    return Document(text, tuple(entities), sentences=((0, len(text)),))


def _drawn(names: Sequence[str], random: np.random.Generator) -> Iterator[str]:
    while True:
        for index in random.permutation(len(names)):
            yield names[index]
