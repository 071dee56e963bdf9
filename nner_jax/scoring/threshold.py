"""Chooses the score threshold on dev."""

from collections.abc import Iterable

import numpy as np

from nner_jax.document import Document

LOWEST_THRESHOLD = 0.05
USUAL_THRESHOLD = 0.25
# What F1 must gain, times the number of gold entities, to move the threshold by one logit.
_PULL = 2.0
_GRID = np.arange(5, 96) / 100


def choose_threshold(pairs: Iterable[tuple[Document, Document]], doubt: bool = True) -> float:
    """The threshold of best F1, the middle one of equals.

    With `doubt` it is pulled towards the usual one, the harder the fewer entities there are.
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
    correct = (kept & np.array(hits, bool)).sum(axis=1)
    merit = 2 * correct / np.maximum(gold_count + kept.sum(axis=1), 1)
    if doubt:
        logits = np.log(_GRID / (1 - _GRID)) - np.log(USUAL_THRESHOLD / (1 - USUAL_THRESHOLD))
        merit -= _PULL * logits**2 / max(gold_count, 1)
    best = np.flatnonzero(merit == merit.max())
    return float(_GRID[best[len(best) // 2]])
