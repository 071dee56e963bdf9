"""Precision and recall by threshold."""

from array import array
from collections.abc import Sequence

import numpy as np

from nner_jax.document import Document
from nner_jax.scoring.counts import Counts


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
