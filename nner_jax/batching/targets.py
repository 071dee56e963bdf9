"""What a head is to learn, from annotations or from spans with probabilities."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from nner_jax.batching.labels import Labels, labels_by_span
from nner_jax.batching.words import Words, locate_entities
from nner_jax.document import Document, Entity, Span

Answer = tuple[int, int, Sequence[str], float]  # Start, end, a class's labels, its probability.
Answers = list[list[Answer]]  # By document.


class Targets(NamedTuple):
    """Of a corpus, by word and in order; or of a batch, by row and slot, padded with weight 0."""

    first: Int[Any, "*R T"]
    last: Int[Any, "*R T"]
    label: Int[Any, "*R T"]  # One of `Labels.classes`, from 1.
    # The probability of that label. What a span's weights lack to 1 is for "no entity".
    weight: Float[Any, "*R T"]
    # The words among which its head is: all of the span, where the data does not say.
    head_first: Int[Any, "*R T"]
    head_last: Int[Any, "*R T"]
    # The probability that an entity of each class is not listed: outside the listed spans, and
    # inside them. By document of a corpus, or by row and slot. None if it is 0 throughout.
    unmarked: Float[Any, "... 2 L"] | None = None

    @property
    def columns(self) -> tuple[Any, ...]:
        return self[:-1]


def gold_targets(words: Words, documents: Sequence[Document], labels: Labels) -> Targets:
    """A target for each span with entities, if its edges are those of words."""
    spans, found = iter(locate_entities(words, documents).tolist()), {}
    for document, edges in zip(documents, pairwise(words.document_edges.tolist()), strict=True):
        by_span, own = labels_by_span(document), slice(*edges)
        for entity, (first, last) in zip(document.entities, spans, strict=False):
            head = first, last
            if entity.head and first >= 0:
                head_first = edges[0] + np.searchsorted(words.ends[own], entity.head[0], "right")
                head_last = edges[0] + np.searchsorted(words.starts[own], entity.head[1]) - 1
                head = (head_first, head_last) if head_first <= head_last else head
            if first >= 0:
                found[first, last] = labels.class_of(by_span[entity.start, entity.end]), *head
    rows = np.array([(*span, *found[span]) for span in sorted(found)], np.int32).reshape(-1, 5)
    first, last, label, head_first, head_last = rows.T.copy()
    return Targets(first, last, label, np.ones(len(rows), np.float32), head_first, head_last)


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
