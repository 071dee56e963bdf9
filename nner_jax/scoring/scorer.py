"""Builds a report, one document at a time. docs/usage.md describes its fields."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from nner_jax.core.document import Document, Entity, Key
from nner_jax.core.nesting import nested
from nner_jax.scoring.curve import REPORTED_THRESHOLDS, Curve, Sweep
from nner_jax.scoring.links import LinkTally
from nner_jax.scoring.partial import partial_matches
from nner_jax.scoring.seen import hash_name
from nner_jax.scoring.tallies import Tallies
from nner_jax.text import count_words

Report = dict[str, Any]  # As JSON holds it.
_BREAKDOWNS = ("by_label", "by_nesting", "by_words", "by_length")
_ALWAYS_REPORTED = (
    ("by_nesting", "flat"),
    ("by_nesting", "nested"),
    ("by_words", "one"),
    ("by_words", "several"),
)


@dataclass(frozen=True)
class Boundaries:
    """What a model's boundary classifiers found in one document; offsets are in characters."""

    starts: set[int]
    ends: set[int]
    candidates: int
    sentences: int


class _HeadVerdict(NamedTuple):
    """The head word of an entity that was found."""

    has_several_words: bool
    is_right: bool
    gold_is_last_word: bool


class Scorer:
    """Takes pairs of gold and predicted documents, and gives their report."""

    def __init__(self) -> None:
        self.facts: Report = {}  # What a model adds to the report.
        self.seen: set[int] = set()  # The hashes of the names that it was trained on, if known.
        self._tallies = Tallies("all", "partial", "start", "end", *_ALWAYS_REPORTED)
        self._curve = Curve(REPORTED_THRESHOLDS)
        self._heads: list[_HeadVerdict] = []
        self._links = LinkTally()
        self._documents = 0
        self._discontinuous = 0
        self._candidates = 0
        self._sentences = 0

    def add(
        self,
        gold: Document,
        predicted: Document,
        boundaries: Boundaries | None = None,
        sweep: Sweep | None = None,
    ) -> None:
        """Without `boundaries` and a `sweep`, both follow from the predicted entities."""
        self._curve.add(gold, sweep or Sweep.of_ready(predicted))
        self._documents += 1
        self._discontinuous += gold.discontinuous
        starts = {entity.start for entity in predicted.entities}
        ends = {entity.end for entity in predicted.entities}
        if boundaries:
            starts = boundaries.starts
            ends = boundaries.ends
            self._candidates += boundaries.candidates
            self._sentences += boundaries.sentences
        if not (gold.entities or gold.discontinuous or predicted.entities or starts or ends):
            return
        expected = {entity.key: entity for entity in gold.entities}
        found = {entity.key: entity for entity in predicted.entities}
        self._tallies.start(gold)
        self._add_entities(expected, found)
        self._add_discontinuous(gold)
        self._add_heads(expected, found)
        self._links.add(gold, predicted)
        for match in partial_matches(expected, found):
            self._tallies.add("partial", *match)
        self._add_boundaries(gold, starts, ends)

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
        report["curve"] = self._curve.points()
        if self._heads:
            several = [verdict for verdict in self._heads if verdict.has_several_words]
            report["heads"] = _accuracy(self._heads) | {"several_words": _accuracy(several)}
        if links := self._links.report():
            report["links"] = links
        report |= {breakdown: {} for breakdown in _BREAKDOWNS}
        for breakdown, group in sorted(scores):
            report.setdefault(breakdown, {})[str(group)] = scores[breakdown, group]
        by_label = [row["f1"] for row in report["by_label"].values()]
        report["macro_f1"] = sum(by_label) / max(len(by_label), 1)
        return report | self.facts

    def _add_entities(self, expected: dict[Key, Entity], found: dict[Key, Entity]) -> None:
        """A correct prediction joins the groups of its gold twin, so each breakdown adds up."""
        nested_gold = nested(expected.values())
        nested_found = nested(found.values())
        for key, entity in (found | expected).items():
            is_nested = entity in (nested_gold if key in expected else nested_found)
            for group in self._groups(entity, is_nested):
                self._tallies.add(group, entity.start, key in expected, key in found)

    def _add_discontinuous(self, gold: Document) -> None:
        """No system gives such an entity, so each is missed."""
        groups: list[Hashable] = [("by_label", label) for label in gold.discontinuous_labels]
        for _ in range(gold.discontinuous):
            groups += ["all", "partial"]
        for group in groups:
            self._tallies.add(group, 0, gold=True, predicted=False)

    def _groups(self, entity: Entity, is_nested: bool) -> list[Hashable]:
        length = count_words(entity.text)
        groups: list[Hashable] = [
            "all",
            ("by_label", entity.label),
            ("by_nesting", "nested" if is_nested else "flat"),
            ("by_words", "several" if length > 1 else "one"),
            ("by_length", length),
        ]
        if self.seen:
            is_seen = hash_name(entity.text) in self.seen
            groups.append(("by_training", "seen" if is_seen else "unseen"))
        return groups

    def _add_heads(self, expected: dict[Key, Entity], found: dict[Key, Entity]) -> None:
        for key in expected.keys() & found.keys():
            entity = expected[key]
            wanted = entity.head
            head = found[key].head
            if wanted and head:
                verdict = _HeadVerdict(
                    has_several_words=wanted != entity.span,
                    is_right=wanted[0] <= head[0] and head[1] <= wanted[1],
                    gold_is_last_word=wanted[1] == entity.end,
                )
                self._heads.append(verdict)

    def _add_boundaries(self, gold: Document, starts: set[int], ends: set[int]) -> None:
        gold_starts = {entity.start for entity in gold.entities}
        for start in gold_starts | starts:
            self._tallies.add("start", start, start in gold_starts, start in starts)
        gold_ends = {entity.end for entity in gold.entities}
        for end in gold_ends | ends:
            # An end belongs to the sentence of the character before it.
            self._tallies.add("end", end - 1, end in gold_ends, end in ends)


def _accuracy(heads: Sequence[_HeadVerdict]) -> Report:
    total = max(len(heads), 1)
    return {
        "entities": len(heads),
        "accuracy": sum(verdict.is_right for verdict in heads) / total,
        "last_word": sum(verdict.gold_is_last_word for verdict in heads) / total,
    }
