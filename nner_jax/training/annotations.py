"""Documents with their entities, as a source that is held in memory."""

import functools
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from nner_jax.abbreviations import are_borne_out
from nner_jax.batching import Examples, Labels, Rows, Targets, Words, gold_targets, split_documents
from nner_jax.batching.targets import answers_in, soft_targets
from nner_jax.config.versions import Rules
from nner_jax.document import Document
from nner_jax.errors import InputError
from nner_jax.marking import marking_of
from nner_jax.nesting import overlap_in
from nner_jax.scoring.seen import hash_names, hash_sentences
from nner_jax.training.sources import TAUGHT, Course, Pace, Packing, Source, Syllabus

PARTIAL_THRESHOLD = 0.5  # Partial sources make a model bolder.

Documents = Sequence[Document]


class Annotations(Source):
    pace = Pace(2000, 2, 60)

    def __init__(
        self, documents: Documents, name: str = "", rules: Rules = Rules(), dev: Documents = ()
    ) -> None:
        """`dev` only helps to tell whether the labels follow abbreviations."""
        self._documents, self.name = documents, name
        self.labels = Labels.of(documents, rules.combinations)
        whole = {x for x in map(marking_of, documents) if not x.partial}
        self.complete = {x for x in self.labels.names if any(each.covers(x) for each in whole)}
        self.overlap, self.abbreviations = overlap_in(documents), are_borne_out([*documents, *dev])
        self.seen, self.sentences = hash_names(documents), np.unique(hash_sentences(documents))
        if all(marking_of(document).partial is True for document in documents):
            self.threshold = PARTIAL_THRESHOLD

    def sample(self) -> Documents:
        return self._documents

    def targets(self, words: Words, syllabus: Syllabus) -> Targets:
        targets = self._targets(self._documents, words, syllabus)
        if not len(targets.first):
            raise InputError(
                f"{self.name}: every entity starts or ends inside a word. Are its offsets right? "
                "`nner-jax inspect --input=PATH` lists them."
            )
        return targets

    def courses(self, syllabus: Syllabus, packing: Packing) -> list[Course]:
        """Documents of one weight share their batches, whatever they mark."""
        by_weight, courses = defaultdict(list), list[Course]()
        for document in self._documents:
            by_weight[marking_of(document).weight].append(document)
        for weight, documents in by_weight.items():
            words = split_documents(documents, syllabus.text, keep_entities_whole=True)
            if len(words.forms):
                targets = self._targets(documents, words, syllabus)
                courses.append(_Epochs(words, targets, packing, weight))
        return courses

    def _targets(self, documents: Documents, words: Words, syllabus: Syllabus) -> Targets:
        unmarked = syllabus.unmarked(list(map(marking_of, documents)), self.labels.names)
        return self._spans(words, documents, syllabus.labels)._replace(unmarked=unmarked)

    _spans = staticmethod(gold_targets)


class Predictions(Annotations):
    """Another tool's entities, whose scores are probabilities."""

    pace = TAUGHT

    @staticmethod
    def _spans(words: Words, documents: Documents, labels: Labels) -> Targets:
        return soft_targets(words, documents, [answers_in(x, labels) for x in documents], labels)


class _Epochs:
    def __init__(self, words: Words, targets: Targets, packing: Packing, weight: float) -> None:
        self.weight = weight
        self._examples, self._plan = packing.of(words, targets)
        self.batch_count, self._seed = self._plan.batch_count, packing.seed
        self._batches = functools.lru_cache(1)(self._shuffled)

    def batch(self, number: int) -> tuple[Examples, Rows]:
        epoch, index = divmod(number, self.batch_count)
        return self._examples, self._batches(epoch)[index]

    def _shuffled(self, epoch: int) -> list[Rows]:
        return self._plan.batches(np.random.default_rng([self._seed, epoch]))
