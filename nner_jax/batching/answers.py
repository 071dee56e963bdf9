"""Spans with probabilities, from a model, a file or a list, as targets."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from nner_jax.batching.labels import Labels
from nner_jax.batching.targets import Targets
from nner_jax.batching.words import Words, locate_entities
from nner_jax.document import Document, Entity, Span

Answer = tuple[int, int, Sequence[str], float]  # Start, end, a class's labels, its probability.
Answers = list[list[Answer]]  # By document.


def answers_in(document: Document, labels: Labels) -> list[Answer]:
    """An entity without a score is sure. A span's labels are rivals, unless they are a class."""
    by_span: defaultdict[Span, dict[str, float]] = defaultdict(dict)
    for e in document.entities:
        by_span[e.start, e.end][e.label] = 1.0 if e.score is None else e.score
    answers: list[Answer] = []
    for span, scores in by_span.items():
        if (together := tuple(sorted(scores))) in labels.combinations:
            answers.append((*span, together, min(scores.values())))
        else:
            answers += [(*span, (label,), score) for label, score in scores.items()]
    return answers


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
    # Teachers of different labels may each be sure of one span.
    _, span = np.unique(np.stack([first, last]), axis=1, return_inverse=True)
    weight = weight[kept] / np.maximum(np.bincount(span, weight[kept]), 1)[span]
    return Targets(first, last, label, weight.astype(np.float32), first, last)
