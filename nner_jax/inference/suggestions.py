"""Picks the documents that would teach a model most for each word that is annotated."""

import heapq
import logging
from collections.abc import Iterable

import numpy as np

from nner_jax.document import Document
from nner_jax.inference.model import Model
from nner_jax.scoring import LOWEST_THRESHOLD
from nner_jax.scoring.seen import hash_name, hash_sentences
from nner_jax.text import count_words

log = logging.getLogger(__name__)

SHORTLIST = 10  # Documents that are held for each one wanted, and a thousand more.
BUCKETS = 1 << 22  # In which names are counted, so that memory does not grow with them.
OVERHEAD = 10  # Words. What opening a document costs, however short it is.
REPEATED = 0.25  # What a name is still worth after a document with it has been picked.


def most_instructive(model: Model, documents: Iterable[Document], count: int) -> list[Document]:
    """The best first. A name counts by the model's doubt of it, and by how common it is."""
    own = [x for part, _ in model.parts for x in (part.sentences, part.held_out)]
    annotated, copies = set(np.concatenate(own).tolist()), 0
    frequency, worth = np.zeros(BUCKETS, np.int32), np.ones(BUCKETS, np.float32)
    # By their hashed sentences, so that the input's own copies are held once.
    shortlist: dict[object, tuple[dict[int, float], int, Document]] = {}

    def merit(key: object) -> float:
        doubts, words, _ = shortlist[key]
        gains = (doubt * worth[x] * np.log1p(frequency[x]) for x, doubt in doubts.items())
        return float(sum(gains)) / (words + OVERHEAD)

    room = SHORTLIST * count + 1000
    for document in model.stream(documents, threshold=LOWEST_THRESHOLD, overlap="any"):
        sentences = hash_sentences([document]).tolist()
        if 2 * sum(map(annotated.__contains__, sentences)) > len(sentences):
            copies += 1
        elif words := count_words(document.text):
            scores = ((hash_name(e.text) % BUCKETS, e.score or 0) for e in document.entities)
            doubts = dict(sorted((name, p * (1 - p)) for name, p in scores))
            frequency[list(doubts)] += 1
            shortlist.setdefault(tuple(sentences) or document.text, (doubts, words, document))
        if len(shortlist) == 2 * room:
            shortlist = {key: shortlist[key] for key in heapq.nlargest(room, shortlist, key=merit)}

    # A merit only falls, so one that is still the best when it is worked out anew has won.
    waiting = sorted((-merit(key), order, key) for order, key in enumerate(shortlist))
    picked: list[Document] = []
    while waiting and len(picked) < count:
        before, order, key = heapq.heappop(waiting)
        if -merit(key) > before:
            heapq.heappush(waiting, (-merit(key), order, key))
        else:
            worth[list(shortlist[key][0])] *= REPEATED
            picked.append(shortlist[key][2])
    known = f"{copies} were annotated" if annotated else "the model records no annotated text"
    log.info("Picked %d documents; %s", len(picked), known)
    return picked
