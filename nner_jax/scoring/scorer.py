"""Builds a report, one document at a time. docs/usage.md describes its fields."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from nner_jax.document import Document, Entity
from nner_jax.nesting import nested
from nner_jax.scoring.curve import Curve
from nner_jax.scoring.mistakes import partial_matches
from nner_jax.scoring.seen import hash_name
from nner_jax.scoring.tallies import Tallies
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
        self.facts: Report = {}  # What a model adds to the report.
        self.seen: set[int] = set()  # The names that it was trained on, if it knows them.
        always = [("by_nesting", "flat"), ("by_nesting", "nested")]
        always += [("by_words", "one"), ("by_words", "several")]
        self._tallies = Tallies("all", "partial", "start", "end", *always)
        self._curve = Curve()
        self._heads: list[tuple[bool, bool, bool]] = []  # Of several words, right, last word right.
        self._documents = self._discontinuous = self._candidates = self._sentences = 0

    def add(self, gold: Document, prediction: Prediction, weaker: Document | None = None) -> None:
        """`weaker` is the prediction at the lowest threshold, for the curve."""
        self._curve.add(gold, weaker or prediction.document)
        expected = {entity.key: entity for entity in gold.entities}
        found = {entity.key: entity for entity in prediction.document.entities}
        self._documents += 1
        self._discontinuous += gold.discontinuous
        starts, ends = {start for start, _, _ in found}, {end for _, end, _ in found}
        if boundaries := prediction.boundaries:
            starts, ends = boundaries.starts, boundaries.ends
            self._candidates += boundaries.candidates
            self._sentences += boundaries.sentences
        if not (expected or found or starts or ends):
            return
        self._tallies.start(gold)

        # A correct prediction joins the groups of its gold twin, so each breakdown adds up.
        nested_gold, nested_found = nested(expected.values()), nested(found.values())
        for key, entity in (found | expected).items():
            is_nested = entity in (nested_gold if key in expected else nested_found)
            groups = _groups(entity, is_nested)
            if self.seen:
                is_seen = hash_name(entity.text) in self.seen
                groups.append(("by_training", "seen" if is_seen else "unseen"))
            for group in groups:
                self._tallies.add(group, entity.start, key in expected, key in found)
        for match in partial_matches(expected, found):
            self._tallies.add("partial", *match)
        for key in expected.keys() & found.keys():
            if (wanted := expected[key].head) and (head := found[key].head):
                several = wanted != key[:2]
                is_right = wanted[0] <= head[0] and head[1] <= wanted[1]
                self._heads.append((several, is_right, wanted[1] == key[1]))
        for side, (name, edges) in enumerate([("start", starts), ("end", ends)]):
            right = {(start, end)[side] for start, end, _ in expected}
            for edge in right | edges:
                self._tallies.add(name, edge - side, edge in right, edge in edges)

    def report(self) -> Report:
        scores = self._tallies.scores()
        report: Report = {
            **scores.pop("all"),
            "documents": self._documents,
            "discontinuous": self._discontinuous,
            **{name: scores.pop(name) for name in ("partial", "start", "end")},
        }
        if self._sentences:
            report["candidates_per_sentence"] = self._candidates / self._sentences
        thresholds = [x / 20 for x in range(1, 20) if (x + 1) / 20 > self._curve.lowest_score]
        points = zip(thresholds, self._curve.counts(thresholds), strict=True)
        report["curve"] = [
            {"threshold": at, **{key: counts.scores()[key] for key in ("precision", "recall")}}
            for at, counts in points
            if counts.predicted
        ]
        if self._heads:
            several = [row for row in self._heads if row[0]]
            report["heads"] = _accuracy(self._heads) | {"several_words": _accuracy(several)}
        report |= {name: {} for name in ("by_label", "by_nesting", "by_words", "by_length")}
        for name, group in sorted(scores):
            report.setdefault(name, {})[str(group)] = scores[name, group]
        by_label = [each["f1"] for each in report["by_label"].values()]
        return report | {"macro_f1": sum(by_label) / max(len(by_label), 1)} | self.facts


def _accuracy(heads: Sequence[tuple[bool, bool, bool]]) -> Report:
    right, last = (sum(row[column] for row in heads) for column in (1, 2))
    total = max(len(heads), 1)
    return {"entities": len(heads), "accuracy": right / total, "last_word": last / total}


def _groups(entity: Entity, is_nested: bool) -> list[Hashable]:
    length = count_words(entity.text)
    return [
        "all",
        ("by_label", entity.label),
        ("by_nesting", "nested" if is_nested else "flat"),
        ("by_words", "several" if length > 1 else "one"),
        ("by_length", length),
    ]
