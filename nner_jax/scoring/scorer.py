"""Builds a report, one document at a time. docs/evaluation.md describes its fields."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from nner_jax.document import Document, Entity
from nner_jax.nesting import nested
from nner_jax.scoring.counts import Counts
from nner_jax.text import count_words

Report = dict[str, Any]


@dataclass(frozen=True)
class Boundaries:
    """What a model's boundary classifiers found in one document; offsets are in characters."""

    starts: set[int]
    ends: set[int]
    candidates: int
    sentences: int


@dataclass(frozen=True)
class Prediction:
    document: Document
    boundaries: Boundaries | None = None


class Scorer:
    def __init__(self) -> None:
        self._total, self._starts, self._ends = Counts(), Counts(), Counts()
        self._breakdowns: dict[str, dict[Any, Counts]] = {
            "by_label": defaultdict(Counts),
            "by_nesting": {"flat": Counts(), "nested": Counts()},
            "by_words": {"one": Counts(), "several": Counts()},
            "by_length": defaultdict(Counts),
        }
        self._documents = self._discontinuous = self._candidates = self._sentences = 0

    def add(self, gold: Document, prediction: Prediction) -> None:
        expected = {entity.key: entity for entity in gold.entities}
        found = {entity.key: entity for entity in prediction.document.entities}
        self._documents += 1
        self._discontinuous += gold.discontinuous
        self._total.add(expected.keys(), found.keys())

        # A correct prediction joins the groups of its gold twin, so each breakdown adds up.
        nested_gold, nested_found = nested(expected.values()), nested(found.values())
        for key, entity in (found | expected).items():
            is_nested = entity in (nested_gold if key in expected else nested_found)
            for counts in self._groups(entity, is_nested):
                counts.gold += key in expected
                counts.predicted += key in found
                counts.correct += key in expected and key in found

        starts, ends = {start for start, _, _ in found}, {end for _, end, _ in found}
        if boundaries := prediction.boundaries:
            starts, ends = boundaries.starts, boundaries.ends
            self._candidates += boundaries.candidates
            self._sentences += boundaries.sentences
        self._starts.add({start for start, _, _ in expected}, starts)
        self._ends.add({end for _, end, _ in expected}, ends)

    def report(self) -> Report:
        report: Report = {
            **self._total.scores(),
            "documents": self._documents,
            "discontinuous": self._discontinuous,
            "start": self._starts.scores(),
            "end": self._ends.scores(),
        }
        if self._sentences:
            report["candidates_per_sentence"] = self._candidates / self._sentences
        for name, groups in self._breakdowns.items():
            report[name] = {str(group): groups[group].scores() for group in sorted(groups)}
        return report

    def _groups(self, entity: Entity, is_nested: bool) -> list[Counts]:
        length = count_words(entity.text)
        return [
            self._breakdowns["by_label"][entity.label],
            self._breakdowns["by_nesting"]["nested" if is_nested else "flat"],
            self._breakdowns["by_words"]["several" if length > 1 else "one"],
            self._breakdowns["by_length"][length],
        ]
