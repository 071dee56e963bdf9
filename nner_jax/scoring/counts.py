"""Precision, recall and F1 from counts."""

from dataclasses import dataclass


@dataclass
class Counts:
    gold: int = 0
    predicted: int = 0
    correct: int = 0

    @property
    def f1(self) -> float:
        return 2 * self.correct / max(self.gold + self.predicted, 1)

    def scores(self) -> dict[str, float]:
        precision, recall = (self.correct / max(total, 1) for total in (self.predicted, self.gold))
        return {"precision": precision, "recall": recall, "f1": self.f1, **vars(self)}
