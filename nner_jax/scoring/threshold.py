"""Chooses the score threshold on dev."""

from collections.abc import Iterable

import numpy as np

from nner_jax.document import Document
from nner_jax.scoring.curve import Curve

LOWEST_THRESHOLD = 0.05
USUAL_THRESHOLD = 0.25
# What F1 must gain, times the number of gold entities, to move the threshold by one logit.
_PULL = 2.0
_GRID = np.arange(5, 96) / 100


def choose_threshold(pairs: Iterable[tuple[Document, Document]], doubt: bool = True) -> float:
    """The threshold of best F1, the middle one of equals.

    With `doubt` it is pulled towards the usual one, the harder the fewer entities there are.
    `pairs` are (gold, predicted at `LOWEST_THRESHOLD`).
    """
    curve = Curve()
    for pair in pairs:
        curve.add(*pair)
    merit = np.array([counts.f1 for counts in curve.counts(_GRID.tolist())])
    if doubt:
        logits = np.log(_GRID / (1 - _GRID)) - np.log(USUAL_THRESHOLD / (1 - USUAL_THRESHOLD))
        merit -= _PULL * logits**2 / max(curve.gold, 1)
    best = np.flatnonzero(merit == merit.max())
    return float(_GRID[best[len(best) // 2]])
