"""Divides training documents: into a held-out share, or into folds.

Each text draws a lot from 0 to 1 by its own hash, so its side depends on no other document.
"""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nner_jax.core.coverage import is_partial
from nner_jax.core.document import Document, count_entities
from nner_jax.core.errors import InputError
from nner_jax.text.dividing import sentences_of

log = logging.getLogger(__name__)

MOST_HELD_OUT = 5000  # Documents; more would slow each evaluation for no better choice.


class Sides(NamedTuple):
    train: list[Document]
    held_out: list[Document]


class _Draw(NamedTuple):
    documents: Sequence[Document]
    lots: list[float]  # One for each document.
    annotated_lots: list[float]  # Those of the documents with entities, sorted and distinct.


def hold_out(documents: Sequence[Document], share: float, seed: int) -> Sides:
    """About `share` of the documents are held out, and each side has some entities."""
    documents, partial = _by_fitness(documents)
    documents, lots, annotated = _draw(documents, seed, 2, "hold out. Set data.dev")
    share = min(share, MOST_HELD_OUT / len(documents))
    held = {lot for lot in lots if lot < share}
    if held.isdisjoint(annotated) or held.issuperset(annotated):
        held = (held | {annotated[0]}) - {annotated[-1]}
        log.info("One side had no entities, so a text was moved; with more data it may move back")
    return _with_partial(_sides(documents, [lot in held for lot in lots]), partial)


def folds_of(documents: Sequence[Document], count: int, seed: int) -> list[Sides]:
    """Texts are dealt in the order of their lots, those with entities first."""
    documents, partial = _by_fitness(documents)
    documents, lots, annotated = _draw(documents, seed, count, f"make {count} data.folds")
    dealt = [*annotated, *sorted(set(lots).difference(annotated))]
    fold_of = {lot: place % count for place, lot in enumerate(dealt)}
    return [
        _with_partial(_sides(documents, [fold_of[lot] == fold for lot in lots]), partial)
        for fold in range(count)
    ]


def hold_out_by_shuffle(documents: Sequence[Document], share: float, seed: int) -> Sides:
    """The split of a run without `Rules.stable_split`."""
    if sum(bool(document.entities) for document in documents) < 2:
        documents = [
            replace(sentence, tokens=None, tags=None) for sentence in _sentences(documents)
        ]
    share = min(share, MOST_HELD_OUT / len(documents))
    order = np.random.default_rng(seed).permutation(len(documents)).tolist()
    annotated = [index for index in order if documents[index].entities]
    empty = [index for index in order if not documents[index].entities]
    held = set(annotated[: max(1, round(share * len(annotated)))])
    held.update(empty[: round(share * len(empty))])
    return _sides(documents, [index in held for index in range(len(documents))])


def _by_fitness(documents: Sequence[Document]) -> tuple[Sequence[Document], Sequence[Document]]:
    """Those to divide, and the partial ones, which make poor gold. Failing others, they serve."""
    whole = [document for document in documents if not is_partial(document)]
    if not count_entities(whole):
        return documents, []
    return whole, [document for document in documents if is_partial(document)]


def _with_partial(sides: Sides, partial: Sequence[Document]) -> Sides:
    """Partial documents are trained on, unless their text is held out."""
    if not partial:
        return sides
    held = {_lot(document, 0) for document in sides.held_out}
    usable = [document for document in partial if _lot(document, 0) not in held]
    return Sides(sides.train + usable, sides.held_out)


def _draw(documents: Sequence[Document], seed: int, parts: int, purpose: str) -> _Draw:
    """The lots of the documents, or of their sentences if too few documents have entities."""
    draw = _with_lots(documents, seed)
    if len(draw.annotated_lots) < parts:
        draw = _with_lots(_sentences(documents), seed)
    if len(draw.annotated_lots) < parts:
        raise InputError(
            f"data.train: {len(draw.annotated_lots)} different annotated sentence(s) are too few "
            f"to {purpose}."
        )
    return draw


def _with_lots(documents: Sequence[Document], seed: int) -> _Draw:
    lots = [_lot(document, seed) for document in documents]
    annotated = {lot for lot, document in zip(lots, documents, strict=True) if document.entities}
    return _Draw(documents, lots, sorted(annotated))


def _lot(document: Document, seed: int) -> float:
    """Texts that differ only in case and spacing draw the same."""
    text = "".join(document.text.casefold().split())
    digest = hashlib.sha256(f"{seed} {text}".encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:8]) / 2**64


def _sentences(documents: Sequence[Document]) -> list[Document]:
    return [sentence for document in documents for sentence in sentences_of(document)]


def _sides(documents: Sequence[Document], are_held: Sequence[bool]) -> Sides:
    sides = Sides([], [])
    for document, is_held in zip(documents, are_held, strict=True):
        if is_held:
            sides.held_out.append(document)
        else:
            sides.train.append(document)
    return sides
