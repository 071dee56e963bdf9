"""What proposes entities: a network, or a list of names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from nner_jax.batching import Examples
from nner_jax.core.document import Document, Entity
from nner_jax.names.matching import Names
from nner_jax.names.one_label import DOUBTFUL
from nner_jax.pipeline.options import Options
from nner_jax.scoring import Boundaries

if TYPE_CHECKING:
    from nner_jax.inference import Predictor


@dataclass(frozen=True, eq=False)
class NetworkRecogniser:
    """A trained network, and the labels that it answers for."""

    predictor: "Predictor"
    labels: tuple[str, ...]  # Those of its labels that no network before it has.

    def recognise(
        self, documents: Sequence[Document], examples: Examples, options: Options, lowest: float
    ) -> "list[Recognised]":
        """The candidates down to the threshold, or to `lowest` if that is lower."""
        threshold = float(options.threshold or self.predictor.threshold)
        if self.predictor.one_label:
            lowest = min(lowest, DOUBTFUL)
        found = self.predictor.run(examples, threshold, options.parse, lowest)
        names = self.predictor.labels.names
        recognised = []
        for index, (document, spans) in enumerate(zip(documents, found.by_label(), strict=True)):
            text = document.text
            candidates = [
                Candidate(
                    start,
                    end,
                    names[label],
                    text[start:end],
                    score,
                    head,
                    parse,
                    network=self,
                    sentence=sentence,
                )
                for start, end, label, score, sentence, head, parse in spans
            ]
            recognised.append(Recognised(document, candidates, found.boundaries(index)))
        return recognised


@dataclass(frozen=True, slots=True)
class Candidate(Entity):
    """An entity that a recogniser proposes, and that the stages may keep, change or drop."""

    network: NetworkRecogniser | None = None  # None for a name from a list.
    sentence: int = 0  # The same number for those that a network found in one sentence.

    @property
    def follows_abbreviations(self) -> bool:
        """Whether its short forms take its label: a list's do, and a network's as in its data."""
        return self.network is None or self.network.predictor.abbreviations


class Recognised(NamedTuple):
    """A document, and what the recognisers found in it."""

    document: Document
    candidates: list[Candidate]
    boundaries: Boundaries | None = None  # From a head that detects them, for reports.


_ENTITY_FIELDS = attrgetter(*(field.name for field in fields(Entity)))


def recognise_names(documents: Sequence[Document], names: Names) -> list[Recognised]:
    return [
        Recognised(document, [Candidate(*_ENTITY_FIELDS(match)) for match in matches])
        for document, matches in zip(documents, names.matches(documents), strict=True)
    ]


def as_entity(candidate: Candidate) -> Entity:
    return Entity(*_ENTITY_FIELDS(candidate))


def by_network(candidates: Iterable[Candidate]) -> dict[NetworkRecogniser | None, list[Candidate]]:
    """The candidates of each network, and under None those of the list."""
    groups: dict[NetworkRecogniser | None, list[Candidate]] = {}
    for candidate in candidates:
        groups.setdefault(candidate.network, []).append(candidate)
    return groups
