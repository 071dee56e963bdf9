"""Divides training documents: into a held-out share, or into folds."""

import dataclasses
import hashlib
import logging
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from nner_jax.batching import split_documents
from nner_jax.document import Document, Span
from nner_jax.errors import InputError
from nner_jax.marking import marking_of
from nner_jax.text import TextRules

log = logging.getLogger(__name__)

MOST_HELD_OUT = 5000  # Documents; more would slow each evaluation for no better choice.
_STABLE = TextRules(layout=False)  # Workdirs hold the fingerprints of splits by these rules.
Sides = tuple[list[Document], list[Document]]  # To train on, and held out.


def hold_out(documents: Sequence[Document], share: float, seed: int) -> Sides:
    """Each text draws its own lot, so its side depends on no other document and on no label."""
    documents, partial = _by_fitness(documents)
    documents, lots, annotated = _divisible(documents, seed, 2, "hold out. Set data.dev")
    share = min(share, MOST_HELD_OUT / len(documents))
    held = {lot for lot in lots if lot < share}
    if held.isdisjoint(annotated) or held.issuperset(annotated):
        held = (held | {annotated[0]}) - {annotated[-1]}
        log.info("One side had no entities, so a text was moved; with more data it may move back")
    return _with(partial, _sides(documents, [lot in held for lot in lots]))


def folds_of(documents: Sequence[Document], count: int, seed: int) -> list[Sides]:
    """Texts are dealt in the order of their lots, those with entities first."""
    documents, partial = _by_fitness(documents)
    documents, lots, annotated = _divisible(documents, seed, count, f"make {count} data.folds")
    dealt = [*annotated, *sorted(set(lots).difference(annotated))]
    folds = {lot: place % count for place, lot in enumerate(dealt)}
    sides = (_sides(documents, [folds[lot] == fold for lot in lots]) for fold in range(count))
    return [_with(partial, each) for each in sides]


def hold_out_by_shuffle(documents: Sequence[Document], share: float, seed: int) -> Sides:
    """The split of format version 1, whose workdirs hold its fingerprint."""
    if sum(bool(document.entities) for document in documents) < 2:
        sentences = (sentence for document in documents for sentence in sentences_of(document))
        documents = [dataclasses.replace(each, tokens=None, tags=None) for each in sentences]
    share = min(share, MOST_HELD_OUT / len(documents))
    order = np.random.default_rng(seed).permutation(len(documents)).tolist()
    annotated = [index for index in order if documents[index].entities]
    empty = [index for index in order if not documents[index].entities]
    held = set(annotated[: max(1, round(share * len(annotated)))])
    held.update(empty[: round(share * len(empty))])
    return _sides(documents, [index in held for index in range(len(documents))])


def sentences_of(document: Document) -> list[Document]:
    """A document for each sentence, with its entities, tokens and tags."""
    words = split_documents([document], _STABLE, keep_entities_whole=True)
    edges = [0, *words.starts[words.sentence_edges[1:-1]].tolist(), len(document.text)]
    entities = sorted(document.entities, key=lambda entity: entity.start)
    tokens = document.tokens or ()
    sentences = []
    for number, (start, end) in enumerate(pairwise(edges), start=1):
        own = slice(*(bisect_left(entities, at, key=lambda e: e.start) for at in (start, end)))
        # A token that holds a sentence break is cut in two.
        first = bisect_right(tokens, start, key=lambda token: token[1])
        covered = slice(first, bisect_left(tokens, end, key=lambda token: token[0]))
        sentences.append(
            dataclasses.replace(
                document,
                discontinuous=0,
                extra={},
                text=document.text[start:end],
                entities=tuple(entity.moved(-start) for entity in entities[own]),
                id=f"{document.id}-{number}",
                tokens=document.tokens and tuple(_within(t, start, end) for t in tokens[covered]),
                sentences=((0, end - start),),
                tags=document.tags and document.tags[covered],
            )
        )
    return sentences


def _by_fitness(documents: Sequence[Document]) -> tuple[Sequence[Document], Sequence[Document]]:
    """Those to divide, and the partial ones, which make poor gold. Failing others, they serve."""
    fit, partial = _sides(documents, [marking_of(each).partial is True for each in documents])
    return (fit, partial) if any(document.entities for document in fit) else (documents, [])


def _with(partial: Sequence[Document], sides: Sides) -> Sides:
    held = {_lot(document, 0) for document in sides[1]} if partial else set()
    return sides[0] + [document for document in partial if _lot(document, 0) not in held], sides[1]


def _divisible(
    documents: Sequence[Document], seed: int, parts: int, purpose: str
) -> tuple[Sequence[Document], list[float], list[float]]:
    """The documents, or their sentences if they are too few; their lots; the annotated lots."""
    for by_sentence in (False, True):
        if by_sentence:
            documents = [sentence for document in documents for sentence in sentences_of(document)]
        lots = [_lot(document, seed) for document in documents]
        annotated = {lot for lot, d in zip(lots, documents, strict=True) if d.entities}
        if len(annotated) >= parts:
            return documents, lots, sorted(annotated)
    raise InputError(
        f"data.train: {len(annotated)} different annotated sentence(s) are too few to {purpose}."
    )


def _lot(document: Document, seed: int) -> float:
    """From 0 to 1. Texts that differ only in case and spacing draw the same."""
    text = "".join(document.text.casefold().split())
    digest = hashlib.sha256(f"{seed} {text}".encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:8]) / 2**64


def _sides(documents: Sequence[Document], held: Sequence[bool]) -> Sides:
    pairs = list(zip(documents, held, strict=True))
    return [d for d, out in pairs if not out], [d for d, out in pairs if out]


def _within(span: Span, start: int, end: int) -> Span:
    return max(span[0], start) - start, min(span[1], end) - start
