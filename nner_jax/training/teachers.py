"""The models that label plain text for a run, and their answers as its targets."""

import dataclasses
import logging
from collections import defaultdict
from collections.abc import Sequence

import jax
import numpy as np

from nner_jax import model_folder
from nner_jax.batching import Labels, Targets, Words, locate_entities
from nner_jax.devices import mesh_of
from nner_jax.document import Document, Entity
from nner_jax.errors import InputError
from nner_jax.inference import Model, load_predictors

log = logging.getLogger(__name__)

LEAST_PROBABILITY = 0.02
# For each document: start, end, the labels of a class, and its probability.
Answers = list[list[tuple[int, int, Sequence[str], float]]]


class Teachers:
    """Several teachers' probabilities are averaged."""

    def __init__(self, names: Sequence[str]) -> None:
        folders = [model_folder.locate_start(name, "teacher") for name in names]
        self.fingerprint = "sha256 " + " ".join(map(model_folder.fingerprint, folders))
        self._name, mesh = ", ".join(names), mesh_of(jax.local_devices())
        self._models = [Model(*load_predictors(folder, mesh)) for folder in folders]
        first = self._models[0]
        if any(set(model.labels) != set(first.labels) for model in self._models):
            raise InputError(f"{self._name} (teacher): several teachers need the same labels.")
        self.labels = Labels(tuple(sorted(first.labels)), first.predictor.labels.combinations)
        self.overlap, self.threshold = first.overlap, first.threshold
        self.seen = np.concatenate([model.predictor.seen for model in self._models])

    def check(self, labels: Labels) -> None:
        """Says what a student with these labels can learn."""
        theirs, ours = set(self.labels.names), set(labels.names)
        if not theirs & ours:
            raise InputError(
                f"{self._name} (teacher): it has none of the labels of data.train. Train a teacher "
                "on that data, or give this one to `pretrain` and start from the result."
            )
        if theirs - ours:
            log.info(
                "The teacher's labels that are not learned: %s", ", ".join(sorted(theirs - ours))
            )
        if ours - theirs:
            log.warning(
                "The teacher lacks the labels %s, so the plain text will teach that they are rare.",
                ", ".join(sorted(ours - theirs)),
            )

    def answer(self, documents: Sequence[Document]) -> Answers:
        totals: list[dict] = [defaultdict(float) for _ in documents]
        for predictor, own in (part for model in self._models for part in model.parts):
            found = predictor.run(predictor.examples(documents), LEAST_PROBABILITY).classes()
            for total, spans in zip(totals, found, strict=True):
                for start, end, index, share, _ in spans:
                    if names := tuple(x for x in predictor.labels.classes[index] if x in own):
                        total[start, end, names] += share / len(self._models)
        return [[(*key, round(share, 3)) for key, share in total.items()] for total in totals]


def soft_targets(
    words: Words, documents: Sequence[Document], answers: Answers, labels: Labels
) -> Targets:
    """Of the answers that fit the student's words and labels."""
    marked, weights = [], []
    for document, own in zip(documents, answers, strict=True):
        entities = []
        for start, end, names, share in own:
            if known := tuple(name for name in names if name in labels.names):
                entities.append(Entity(start, end, "", ""))
                weights.append((labels.class_of(known), share))
        marked.append(dataclasses.replace(document, entities=tuple(entities)))
    first, last = locate_entities(words, marked).T
    label, weight = np.array(weights, np.float32).reshape(-1, 2).T
    # A row has a place for each slot, so a sentence keeps as many of its likeliest as it has words.
    sentence: np.ndarray = np.digitize(first, words.sentence_edges) - 1
    order = np.lexsort((-weight, sentence))
    rank = np.arange(len(order)) - np.searchsorted(sentence[order], sentence[order])
    room = np.append(np.diff(words.sentence_edges), 0)[sentence[order]]
    kept = order[rank < room]
    kept = kept[np.argsort(first[kept], kind="stable")]
    first, last, label = (column[kept].astype(np.int32) for column in (first, last, label))
    # Networks that were kept for their labels may each be sure of one span.
    _, span = np.unique(np.stack([first, last]), axis=1, return_inverse=True)
    weight = weight[kept] / np.maximum(np.bincount(span, weight[kept]), 1)[span]
    return Targets(first, last, label, weight.astype(np.float32), first, last)
