"""Chooses the score threshold on dev."""

from collections.abc import Iterable

import numpy as np

from nner_jax.document import Document
from nner_jax.scoring.counts import Counts

LOWEST_THRESHOLD = 0.05
_GRID = np.arange(5, 96) / 100


def best_threshold(pairs: Iterable[tuple[Document, Document]]) -> tuple[float, Counts]:
    """The threshold of best F1, the middle one of equals, and the counts there.

    `pairs` are (gold, predicted at `LOWEST_THRESHOLD`). Decoding takes spans best first, so a
    higher threshold only removes the weakest of these.
    """
    gold_count, scores, hits = 0, [], []
    for gold, predicted in pairs:
        keys = {entity.key for entity in gold.entities}
        gold_count += len(keys)
        scores += [entity.score for entity in predicted.entities]
        hits += [entity.key in keys for entity in predicted.entities]
    kept = np.array(scores, float) > _GRID[:, None]
    correct = kept & np.array(hits, bool)
    counts = [
        Counts(gold_count, int(k.sum()), int(c.sum())) for k, c in zip(kept, correct, strict=True)
    ]
    f1 = np.array([count.f1 for count in counts])
    best = np.flatnonzero(f1 == f1.max())
    middle = best[len(best) // 2]
    return float(_GRID[middle]), counts[middle]
