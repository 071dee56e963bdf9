"""What a head is to learn, from annotations or from spans with probabilities."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from nner_jax.batching.labels import Labels, labels_by_span
from nner_jax.core.document import Document, Entity, Span
from nner_jax.text import Words, locate_entities

SoftLabel = tuple[int, int, Sequence[str], float]  # Start, end, a class's labels, its probability.
SoftLabels = list[list[SoftLabel]]  # By document.


class Unmarked(NamedTuple):
    """What the sources of a corpus leave open. Documents of one coverage share a table."""

    tables: Float[np.ndarray, "coverages 2 L"]
    of_document: Int[np.ndarray, " documents"]


class RowLabels(NamedTuple):
    """The labels that each row of a batch is scored on, where a run has too many for all."""

    ids: Int[Any, "R L"]  # Of `Labels.classes`, from 0.
    is_under: Bool[Any, "R L L"]  # Whether what has the first label nearly always has the second.


class Targets(NamedTuple):
    """Labelled spans.

    Those of a corpus are by word and in order. Those of a batch are by row and slot, and padded
    with weight 0.
    """

    first: Int[Any, "*R T"]
    last: Int[Any, "*R T"]
    label: Int[Any, "*R T"]  # One of `Labels.classes`, from 1.
    # The probability of that label. What a span's weights lack to 1 is for "no entity".
    weight: Float[Any, "*R T"]
    # The words among which its head is: all of the span, where the data does not say.
    head_first: Int[Any, "*R T"]
    head_last: Int[Any, "*R T"]
    # The probability that an entity of each class is not listed: outside the listed spans, and
    # inside them. By row and slot in a batch. None if it is 0 throughout.
    unmarked: Any = None  # `Unmarked` for a corpus, and an array [R, W, 2, L] for a batch.
    # With these, `label` and `unmarked` count within the row's own labels.
    row_labels: RowLabels | None = None

    @classmethod
    def of_columns(cls, columns: Iterable[Any]) -> "Targets":
        return cls(*columns)

    @property
    def columns(self) -> tuple[Any, ...]:
        return self[:-2]


def gold_targets(words: Words, documents: Sequence[Document], labels: Labels) -> Targets:
    """A target for each span with entities, if its edges are those of words."""
    located = iter(locate_entities(words, documents).tolist())
    found = {}
    for document, edges in zip(documents, pairwise(words.document_edges.tolist()), strict=True):
        by_span = labels_by_span(document)
        for entity in document.entities:
            first, last = next(located)
            if first >= 0:
                head = _head_words(entity, words, slice(*edges)) or (first, last)
                found[first, last] = labels.classes_of(by_span[entity.span]), head
    rows = []
    weights = []
    for span in sorted(found):
        classes, head = found[span]
        rows += [(*span, label, *head) for label in classes]
        weights += [labels.share_of_each(classes)] * len(classes)
    first, last, label, head_first, head_last = np.array(rows, np.int32).reshape(-1, 5).T.copy()
    return Targets(first, last, label, np.array(weights, np.float32), head_first, head_last)


def _head_words(entity: Entity, words: Words, document: slice) -> tuple[int, int] | None:
    """The first and the last word that an entity's annotated head touches."""
    if not entity.head:
        return None
    first = document.start + int(np.searchsorted(words.ends[document], entity.head[0], "right"))
    last = document.start + int(np.searchsorted(words.starts[document], entity.head[1])) - 1
    return (first, last) if first <= last else None


def soft_labels_in(document: Document, labels: Labels) -> list[SoftLabel]:
    """A document's entities, with their scores as probabilities.

    An entity without a score is sure. A span's labels are rivals, unless they are a class.
    """
    by_span: defaultdict[Span, dict[str, float]] = defaultdict(dict)
    for entity in document.entities:
        by_span[entity.span][entity.label] = 1.0 if entity.score is None else entity.score
    soft_labels: list[SoftLabel] = []
    for span, scores in by_span.items():
        together = tuple(sorted(scores))
        if together in labels.combinations:
            soft_labels.append((*span, together, min(scores.values())))
        else:
            soft_labels += [(*span, (label,), score) for label, score in scores.items()]
    return soft_labels


def soft_targets(
    words: Words, documents: Sequence[Document], soft_labels: SoftLabels, labels: Labels
) -> Targets:
    """A target for each of the soft labels that fit the student's words and labels."""
    marked = []
    classes = []
    probabilities = []
    for document, in_document in zip(documents, soft_labels, strict=True):
        spans = []
        for start, end, names, probability in in_document:
            if known := tuple(name for name in names if name in labels.names):
                rivals = labels.classes_of(known)
                for rival in rivals:
                    spans.append(Entity(start, end, "", ""))
                    classes.append(rival)
                    probabilities.append(probability * labels.share_of_each(rivals))
        marked.append(dataclasses.replace(document, entities=tuple(spans)))
    first, last = locate_entities(words, marked).T.astype(np.int32)
    weight = np.array(probabilities, np.float32)
    kept = _likeliest(first, weight, words)
    first, last, weight = first[kept], last[kept], weight[kept]
    # Teachers of different labels may each be sure of one span.
    _, span = np.unique(np.stack([first, last]), axis=1, return_inverse=True)
    weight = (weight / np.maximum(np.bincount(span, weight), 1)[span]).astype(np.float32)
    return Targets(first, last, np.array(classes, np.int32)[kept], weight, first, last)


def _likeliest(
    first: Int[np.ndarray, " spans"], weight: Float[np.ndarray, " spans"], words: Words
) -> Int[np.ndarray, " kept"]:
    """The indices of as many spans of each sentence as it has words, since a row has no more room.

    They are in the order of their first words. Spans that start at -1 are left out.
    """
    sentence: np.ndarray = np.digitize(first, words.sentence_edges) - 1
    order = np.lexsort((-weight, sentence))
    rank = np.arange(len(order)) - np.searchsorted(sentence[order], sentence[order])
    room = np.append(np.diff(words.sentence_edges), 0)[sentence[order]]
    kept = order[rank < room]
    return kept[np.argsort(first[kept], kind="stable")]
