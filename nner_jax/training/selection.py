"""What dev decides during a run: the model to export, and when to stop."""

from collections.abc import Sequence
from dataclasses import dataclass

from nner_jax.core.document import Document, count_entities
from nner_jax.scoring import Report

SMALL_DEV = 500  # Entities. With fewer, checkpoints differ mostly by luck.
USUAL_PATIENCE = 5


@dataclass
class Selection:
    """How the search for the best model on dev stands."""

    best_score: float = -1.0
    best_step: int = 0  # Of the exported model.
    stale_evaluations: int = 0
    surely_reached: float = -1.0  # The highest lower end of an interval so far.

    def accepts(self, step: int, report: Report, doubtful: bool) -> bool:
        """Whether to export this step. A `doubtful` dev set prefers an earlier one only clearly."""
        # Boundaries decide between models that find no entity, as those without a span classifier.
        score = report["f1"] or (report["start"]["f1"] + report["end"]["f1"]) / 2 - 1
        if score > self.best_score:
            self.stale_evaluations = 0
        elif score > -1:
            self.stale_evaluations += 1
        low, high = report["f1_interval"]
        accepted: bool = high >= self.surely_reached if doubtful else score >= self.best_score
        self.surely_reached = max(self.surely_reached, low)
        self.best_score = max(self.best_score, score)
        if accepted:
            self.best_step = step
        return accepted


def is_small(dev: Sequence[Document]) -> bool:
    return count_entities(dev) < SMALL_DEV
