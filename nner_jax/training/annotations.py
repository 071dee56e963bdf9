"""Documents with their entities, as a source that is held in memory."""

import functools
from collections.abc import Sequence

import numpy as np

from nner_jax.batching import Examples, Labels, Rows, Targets, Words, gold_targets, split_documents
from nner_jax.config.versions import Rules
from nner_jax.document import Document
from nner_jax.errors import InputError
from nner_jax.overlaps import overlap_in
from nner_jax.scoring.seen import hash_names
from nner_jax.training.sources import Course, Pace, Packing, Source, Syllabus


class Annotations(Source):
    pace = Pace(2000, 2, 60)

    def __init__(
        self, documents: Sequence[Document], name: str = "data.train", rules: Rules = Rules()
    ) -> None:
        self._documents, self._name = documents, name
        self.labels = Labels.of(documents, rules.combinations)
        self.overlap, self.seen = overlap_in(documents), hash_names(documents)

    def sample(self) -> Sequence[Document]:
        return self._documents

    def targets(self, words: Words, syllabus: Syllabus) -> Targets:
        targets = gold_targets(words, self._documents, syllabus.labels)
        if not len(targets.first):
            raise InputError(
                f"{self._name}: every entity starts or ends inside a word. Are its offsets right? "
                "`nner-jax inspect --input=PATH` lists them."
            )
        return targets

    def courses(self, syllabus: Syllabus, packing: Packing) -> list[Course]:
        words = split_documents(self._documents, syllabus.text, keep_entities_whole=True)
        return [_Epochs(words, self.targets(words, syllabus), packing)]


class _Epochs:
    def __init__(self, words: Words, targets: Targets, packing: Packing) -> None:
        self._examples, self._plan = packing.of(words, targets)
        self.batch_count, self._seed = self._plan.batch_count, packing.seed
        self._batches = functools.lru_cache(1)(self._shuffled)

    def batch(self, number: int) -> tuple[Examples, Rows]:
        epoch, index = divmod(number, self.batch_count)
        return self._examples, self._batches(epoch)[index]

    def _shuffled(self, epoch: int) -> list[Rows]:
        return self._plan.batches(np.random.default_rng([self._seed, epoch]))
