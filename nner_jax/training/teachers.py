"""The models that label plain text for a run, and the files that bring their own."""

import dataclasses
import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import compress

import jax
import numpy as np

from nner_jax import model_folder
from nner_jax.batching import Labels, split_documents
from nner_jax.batching.targets import Answers
from nner_jax.config import Config
from nner_jax.config.entries import listed, source_names
from nner_jax.config.schema import Entry
from nner_jax.corpora import names_source
from nner_jax.devices import mesh_of
from nner_jax.document import Document, split_by_size
from nner_jax.errors import InputError
from nner_jax.inference import Model, load_predictors
from nner_jax.marking import marking_of
from nner_jax.nesting import loosest
from nner_jax.training.copies import RULES, Copies
from nner_jax.training.holdout import sentences_of
from nner_jax.training.lessons import Lessons
from nner_jax.training.plain_text import SHARD_CHARACTERS, PlainText
from nner_jax.training.splits import read_entries

log = logging.getLogger(__name__)

LEAST_PROBABILITY = 0.02


class Teachers(Lessons):
    """A label's probability is the mean over the teachers that have it."""

    kind = "teacher"

    def __init__(self, names: Sequence[str], text: PlainText) -> None:
        super().__init__(text)
        folders = [model_folder.locate(name, "teacher") for name in names]
        self.fingerprint = "sha256 " + " ".join(map(model_folder.fingerprint, folders))
        self.name, mesh = f"{', '.join(names)} (teacher)", mesh_of(jax.local_devices())
        self._models = [Model(*load_predictors(folder, mesh)) for folder in folders]
        self._votes = Counter(label for model in self._models for label in model.labels)
        first = self._models[0].predictor
        self.labels = Labels(tuple(sorted(self._votes)), first.labels.combinations)
        self.complete = self.labels.names
        self.overlap = loosest(model.overlap for model in self._models)
        self.threshold, self.abbreviations = first.threshold, first.abbreviations
        self.seen = np.concatenate([model.predictor.seen for model in self._models])
        self.sentences = np.concatenate([model.predictor.sentences for model in self._models])

    def follow(self, annotated: Collection[str]) -> None:
        """Annotations that share a label with a teacher choose which of its labels are learned."""
        own = (model.labels for model in self._models if set(annotated).isdisjoint(model.labels))
        learned = set(annotated).union(*own)
        if others := [label for label in self.labels.names if label not in learned]:
            remedy = 'unless data.train lists its own under "labels"'
            log.info("The teacher's labels that are not learned, %s: %s", remedy, ", ".join(others))
        self.labels = Labels(tuple(label for label in self.labels.names if label in learned))

    def answer(self, documents: Sequence[Document]) -> Answers:
        totals: list[dict] = [defaultdict(float) for _ in documents]
        for predictor, own in (part for model in self._models for part in model.parts):
            found = predictor.run(predictor.examples(documents), LEAST_PROBABILITY).classes()
            for total, spans in zip(totals, found, strict=True):
                for start, end, index, share, _ in spans:
                    if names := tuple(x for x in predictor.labels.classes[index] if x in own):
                        total[start, end, names] += share / self._votes[names[0]]
        return [[(*key, round(share, 3)) for key, share in total.items()] for total in totals]


def teaching_models(config: Config) -> list[str]:
    """The entries of `teacher` that are no files of predictions."""
    for entry in listed(config.teacher):
        paths = source_names(entry.path) if isinstance(entry, Entry) else ()
        if any(map(model_folder.names_model, paths)):
            raise InputError(
                "config: teacher takes a mapping for a file of predictions, and not for a model. "
                "Run `predict` with the model, and give its output."
            )
    names = [entry for entry in listed(config.teacher) if isinstance(entry, str)]
    return [name for name in names if model_folder.names_model(name) or not names_source(name)]


def read_predictions(config: Config) -> list[Document]:
    """The files in `teacher`. Each covers the labels that it has, unless it lists others."""
    models = teaching_models(config)
    entries = [entry for entry in listed(config.teacher) if entry not in models]
    loose = tuple(entry for entry in entries if isinstance(entry, Document))
    groups = [(x,) for x in entries if not isinstance(x, Document)] + [loose] * bool(loose)
    documents: list[Document] = []
    for group in groups:
        own = read_entries(group, "teacher", config.data)
        for entity in (entity for document in own for entity in document.entities):
            if not 0 <= (entity.score or 0) <= 1:
                raise InputError(
                    f"{', '.join(source_names(group))} (teacher): {entity.text!r} has the score "
                    f"{entity.score}, but a score must be a probability, from 0 to 1."
                )
        marking = marking_of(own[0])
        labels = marking.labels or Labels.of(own).names
        documents += map(dataclasses.replace(marking, labels=labels).on, own)
    return documents


def without_copies(documents: Sequence[Document], annotated: Sequence[Document]) -> list[Document]:
    """A document that repeats an annotated sentence falls into its other sentences."""
    copies = Copies(annotated)

    def are_new(chunk: Sequence[Document]) -> list[bool]:
        words = split_documents(chunk, RULES)
        before = np.append(0, np.cumsum(copies.among(words, chunk)))
        firsts = np.searchsorted(words.sentence_edges, words.document_edges)
        return list(np.diff(before[firsts]) == 0)

    def kept() -> Iterator[Document]:
        for chunk in split_by_size(documents, SHARD_CHARACTERS):
            is_new = are_new(chunk)
            yield from compress(chunk, is_new)
            rest = [x for each in compress(chunk, np.invert(is_new)) for x in sentences_of(each)]
            yield from compress(rest, are_new(rest))

    return list(kept()) if annotated else list(documents)
