"""Annotated documents, as a source that is held in memory."""

import functools
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from nner_jax.batching import Examples, Labels, Plan, Rows, Targets, gold_targets
from nner_jax.core.coverage import coverage_of, is_partial
from nner_jax.core.document import Document
from nner_jax.core.errors import InputError
from nner_jax.core.overlaps import overlap_in
from nner_jax.names.abbreviations import are_borne_out
from nner_jax.names.one_label import is_borne_out
from nner_jax.scoring.seen import Seen
from nner_jax.sources.base import PARTIAL_THRESHOLD, Budget, Packing, Sampler, Source
from nner_jax.sources.label_set import LabelSet
from nner_jax.storage.rules import Rules
from nner_jax.text import Words, split_documents


class Annotations(Source):
    budget = Budget(steps=2000, least_epochs=2, most_epochs=60)

    def __init__(
        self,
        documents: Sequence[Document],
        name: str = "",
        rules: Rules = Rules(),
        dev: Sequence[Document] = (),
        as_given: Sequence[Document] = (),
    ) -> None:
        """`dev` only helps to tell whether the labels follow abbreviations and keep to a name.

        `as_given` are the documents that these were cut from, if any was.
        """
        if rules.guarded_splits:
            documents = sorted(documents, key=_by_content)
        self._as_given = as_given or documents
        self._documents = documents
        self.name = name
        self.labels = Labels.of(documents, rules.combinations)
        self.complete = set()
        for coverage in set(map(coverage_of, documents)):
            if not coverage.partial:
                self.complete.update(filter(coverage.covers, self.labels.names))
        self.seen = Seen.of(documents)
        self.overlap = overlap_in(documents)
        self.abbreviations = are_borne_out([*documents, *dev])
        self.one_label = is_borne_out(dev)
        if self.one_label is None:
            self.one_label = is_borne_out(as_given or documents)
        if all(map(is_partial, documents)):
            self.threshold = PARTIAL_THRESHOLD

    def sample(self) -> Sequence[Document]:
        return self._documents

    def as_given(self) -> Sequence[Document]:
        return self._as_given

    def targets(self, words: Words, label_set: LabelSet) -> Targets:
        targets = self._targets(self._documents, words, label_set)
        if not len(targets.first):
            raise InputError(
                f"{self.name}: every entity starts or ends inside a word. Are its offsets right? "
                "`nner-jax inspect --input=PATH` lists them."
            )
        return targets

    def samplers(self, label_set: LabelSet, packing: Packing) -> list[Sampler]:
        """Documents of one weight share their batches, whatever they cover."""
        by_weight = defaultdict(list)
        for document in self._documents:
            by_weight[coverage_of(document).weight].append(document)
        samplers: list[Sampler] = []
        for weight, documents in by_weight.items():
            words = split_documents(documents, packing.text, keep_entities_whole=True)
            if len(words.forms):
                examples, plan = packing.of(words, self._targets(documents, words, label_set))
                samplers.append(_Epochs(examples, plan, packing.seed, weight))
        return samplers

    def labelled_spans(
        self, documents: Sequence[Document], words: Words, labels: Labels
    ) -> Targets:
        return gold_targets(words, documents, labels)

    def _targets(self, documents: Sequence[Document], words: Words, label_set: LabelSet) -> Targets:
        unmarked = label_set.unmarked(list(map(coverage_of, documents)), self.labels.names)
        return self.labelled_spans(documents, words, label_set.labels)._replace(unmarked=unmarked)


def _by_content(document: Document) -> tuple[object, ...]:
    """An order that the order of files does not change."""
    return document.text, [entity.key for entity in document.entities], repr(coverage_of(document))


class _Epochs:
    """A sampler that shuffles its rows anew for each pass."""

    def __init__(self, examples: Examples, plan: Plan, seed: int, weight: float) -> None:
        self.batch_count = plan.batch_count
        self.weight = weight
        self._examples = examples
        self._plan = plan
        self._seed = seed
        self._batches = functools.lru_cache(1)(self._shuffled)

    def batch(self, number: int) -> tuple[Examples, Rows]:
        epoch, index = divmod(number, self.batch_count)
        return self._examples, self._batches(epoch)[index]

    def _shuffled(self, epoch: int) -> list[Rows]:
        return self._plan.batches(np.random.default_rng([self._seed, epoch]))
