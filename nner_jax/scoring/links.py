"""Scores the ids of entities. A wrong id is both a wrong prediction and a miss."""

from typing import Any

from nner_jax.core.document import Document, Key
from nner_jax.scoring.tallies import Tallies


class LinkTally:
    """Counts only entities that have an id. Several ids must all agree, in any order."""

    def __init__(self) -> None:
        self._tallies = Tallies("links")
        self._found = 0  # Gold entities with an id whose span and label were predicted.

    def add(self, gold: Document, predicted: Document) -> None:
        expected = _links(gold)
        given = _links(predicted)
        if not (expected or given):
            return
        self._tallies.start(gold)
        for link in expected | given:
            (start, _, _), _ = link
            self._tallies.add("links", start, link in expected, link in given)
        found = {entity.key for entity in predicted.entities}
        self._found += sum(key in found for key, _ in expected)

    def report(self) -> dict[str, Any] | None:
        """None unless both sides have ids."""
        scores = self._tallies.scores()["links"]
        if not (scores["gold"] and scores["predicted"]):
            return None
        return scores | {"accuracy": scores["correct"] / max(self._found, 1)}


def _links(document: Document) -> set[tuple[Key, frozenset[str]]]:
    entities = document.entities
    return {(entity.key, frozenset(entity.kb_id.split("|"))) for entity in entities if entity.kb_id}
