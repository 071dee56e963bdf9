"""Precision and recall by threshold, and the choice of one on dev."""

from array import array
from collections.abc import Iterable, Sequence

import numpy as np

from nner_jax.document import Document
from nner_jax.scoring.tallies import Counts

LOWEST_THRESHOLD = 0.05
USUAL_THRESHOLD = 0.25
# What F1 must gain, times the number of gold entities, to move the threshold by one logit.
_PULL = 2.0
_GRID = np.arange(5, 96) / 100


class Curve:
    """Decoding takes spans best first, so a higher threshold only removes the weakest."""

    def __init__(self) -> None:
        self.gold = 0
        self._scores, self._hits = array("d"), array("b")

    def add(self, gold: Document, predicted: Document) -> None:
        keys = {entity.key for entity in gold.entities}
        self.gold += len(keys)
        for key, entity in {entity.key: entity for entity in predicted.entities}.items():
            self._scores.append(np.nan if entity.score is None else entity.score)
            self._hits.append(key in keys)

    @property
    def lowest_score(self) -> float:
        """Not a number if there is no entity, or one without a score."""
        return float(np.min(self._scores)) if self._scores else np.nan

    def counts(self, thresholds: Sequence[float]) -> list[Counts]:
        scores, hits = np.array(self._scores), np.array(self._hits, bool)
        kept = (scores > threshold for threshold in thresholds)
        return [Counts(self.gold, int(each.sum()), int(hits[each].sum())) for each in kept]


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
