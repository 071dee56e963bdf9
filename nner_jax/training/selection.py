"""What dev decides: the threshold, the model to export, and when to stop."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from nner_jax.config.validation import Decoding
from nner_jax.document import Document
from nner_jax.inference import Model, Predictor
from nner_jax.scoring import LOWEST_THRESHOLD, Prediction, Report, Scorer, choose_threshold

SMALL_DEV = 500  # Entities. With fewer, checkpoints differ mostly by luck.
USUAL_PATIENCE = 5


@dataclass
class Selection:
    """How the search for the best model on dev stands."""

    best_score: float = -1.0
    best_step: int = 0  # Of the exported model.
    stale_evaluations: int = 0

    def accepts(self, step: int, report: Report, doubtful: bool) -> bool:
        """Whether to export this step. A `doubtful` dev set prefers an earlier one only clearly."""
        # Boundaries decide between models that find no entity, as those without a span classifier.
        score = report["f1"] or (report["start"]["f1"] + report["end"]["f1"]) / 2 - 1
        if score > self.best_score:
            self.stale_evaluations = 0
        elif score > -1:
            self.stale_evaluations += 1
        accepted: bool = (report["f1_interval"][1] if doubtful else score) >= self.best_score
        self.best_score = max(self.best_score, score)
        if accepted:
            self.best_step = step
        return accepted


def is_small(dev: Sequence[Document]) -> bool:
    return sum(len(document.entities) for document in dev) < SMALL_DEV


def score_dev(predictor: Predictor, dev: Sequence[Document], doubt: bool) -> Report:
    """The report at the threshold that dev chooses, from one pass over it."""
    lowest, scorer = Scorer(), Scorer()
    found = Model(predictor).judge(dev, lowest, Decoding(LOWEST_THRESHOLD), in_full=False)
    pairs = list(zip(dev, found, strict=True))
    threshold = choose_threshold(pairs, doubt)
    for gold, predicted in pairs:
        kept = tuple(entity for entity in predicted.entities if (entity.score or 0) > threshold)
        scorer.add(gold, Prediction(dataclasses.replace(predicted, entities=kept)))
    boundaries = {key: value for key, value in lowest.report().items() if key in ("start", "end")}
    return scorer.report() | boundaries | {"threshold": threshold}
