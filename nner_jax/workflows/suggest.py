"""The command `suggest`: it picks the documents that would teach a model most for each word."""

import heapq
import logging
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nner_jax.core.document import Document
from nner_jax.pipeline import Options, Pipeline
from nner_jax.scoring import LOWEST_THRESHOLD
from nner_jax.scoring.seen import hash_name, hash_sentences
from nner_jax.text import count_words

log = logging.getLogger(__name__)

SHORTLIST = 10  # Documents that are held for each one wanted, and a thousand more.
BUCKETS = 1 << 22  # In which names are counted, so that memory does not grow with them.
OVERHEAD = 10  # Words. What opening a document costs, however short it is.
REPEATED = 0.25  # What a name is still worth after a document with it has been picked.


def most_instructive(
    pipeline: Pipeline, documents: Iterable[Document], count: int, options: Options = Options()
) -> list[Document]:
    """The best first. A name counts by the model's doubt of it, and by how common it is."""
    annotated: set[int] = set()
    for predictor in pipeline.predictors:
        annotated.update(predictor.seen.sentences.tolist(), predictor.seen.held_out.tolist())
    shortlist = _Shortlist(room=SHORTLIST * count + 1000)
    copies = 0
    options = replace(options, threshold=LOWEST_THRESHOLD, overlap="any")
    for document in pipeline.stream(documents, options):
        sentences = hash_sentences([document]).tolist()
        if 2 * sum(sentence in annotated for sentence in sentences) > len(sentences):
            copies += 1
        else:
            shortlist.add(document, key=tuple(sentences) or document.text)
    picked = shortlist.pick(count)
    known = f"{copies} were annotated" if annotated else "the model records no annotated text"
    log.info("Picked %d documents; %s", len(picked), known)
    return picked


class _Offer(NamedTuple):
    document: Document
    doubts: dict[int, float]  # By the bucket of each name.
    words: int


class _Shortlist:
    """The most promising documents so far, in bounded memory."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._offers: dict[Hashable, _Offer] = {}
        self._frequency = np.zeros(BUCKETS, np.int32)
        self._worth = np.ones(BUCKETS, np.float32)

    def add(self, document: Document, key: Hashable) -> None:
        """Documents with one `key` are copies of each other, and are held once."""
        words = count_words(document.text)
        if not words:
            return
        doubts = _doubts(document)
        self._frequency[list(doubts)] += 1
        self._offers.setdefault(key, _Offer(document, doubts, words))
        if len(self._offers) == 2 * self._room:
            best = heapq.nlargest(self._room, self._offers, key=self._merit)
            self._offers = {key: self._offers[key] for key in best}

    def pick(self, count: int) -> list[Document]:
        """A merit only falls, so one that is still the best when it is worked out anew has won."""
        waiting = sorted((-self._merit(key), order, key) for order, key in enumerate(self._offers))
        picked: list[Document] = []
        while waiting and len(picked) < count:
            before, order, key = heapq.heappop(waiting)
            now = -self._merit(key)
            if now > before:
                heapq.heappush(waiting, (now, order, key))
            else:
                self._worth[list(self._offers[key].doubts)] *= REPEATED
                picked.append(self._offers[key].document)
        return picked

    def _merit(self, key: Hashable) -> float:
        offer = self._offers[key]
        gain = sum(
            doubt * self._worth[name] * np.log1p(self._frequency[name])
            for name, doubt in offer.doubts.items()
        )
        return float(gain) / (offer.words + OVERHEAD)


def _doubts(document: Document) -> dict[int, float]:
    """For each name, the variance of its least certain use."""
    doubts: dict[int, float] = {}
    for entity in document.entities:
        name = hash_name(entity.text) % BUCKETS
        probability = entity.score or 0
        doubts[name] = max(probability * (1 - probability), doubts.get(name, 0))
    return doubts
