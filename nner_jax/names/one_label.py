"""A name keeps its label through its document: "Vale", after "Marta Vale", is a person."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Generic, NamedTuple

from nner_jax.core.document import AnyEntity, Document
from nner_jax.core.nesting import inner
from nner_jax.names.parts import bare, kind_of
from nner_jax.text.dividing import sentences_of

DOUBTFUL = 0.02  # Candidates down to this score may yet be names that the document has elsewhere.
CERTAIN = 0.98  # A mention so sure of its own label keeps it, as "Paris" beside "Paris Hilton".
FULL_NAME_WEIGHT = 3  # A full name tells more of its label than a bare one.
# What annotations must show: so many names that recur, and such a share with one label.
ENOUGH = 20
AGREEMENT = 0.9


class Mention(NamedTuple, Generic[AnyEntity]):
    entity: AnyEntity
    sentence: int
    is_sure: bool  # It has passed the threshold.


class _Votes:
    """What the sure mentions of a document say of one name."""

    def __init__(self) -> None:
        self.weights: defaultdict[str, float] = defaultdict(float)  # By label.
        self.scores: defaultdict[str, float] = defaultdict(float)  # The highest, by label.
        self.sentences: set[int] = set()

    def add(self, label: str, score: float, weight: float, sentence: int) -> None:
        self.weights[label] += weight * score
        self.scores[label] = max(self.scores[label], score)
        self.sentences.add(sentence)

    @property
    def label(self) -> str:
        return max(self.weights, key=self.weights.__getitem__)


def with_one_label(mentions: Sequence[Mention[AnyEntity]]) -> list[AnyEntity]:
    """The entities, of which some get the label and the score of their name in other sentences."""
    entities = [mention.entity for mention in mentions]
    sure = [mention.entity for mention in mentions if mention.is_sure]
    parts_of_others = inner(entities, sure)
    labels_at = Counter(entity.span for entity in entities)
    sure_edges = {edge for entity in sure for edge in ((entity.start, 0), (entity.end, 1))}
    votes = _votes(
        mention
        for mention in mentions
        if mention.is_sure and mention.entity.key not in parts_of_others
    )
    agreed = []
    for entity, sentence, is_sure in mentions:
        of_name = votes.get(bare(entity.text))
        is_free = entity.key not in parts_of_others and labels_at[entity.span] == 1
        # A doubtful span around a sure one is mostly that name with another edge.
        is_twin = not is_sure and not sure_edges.isdisjoint(((entity.start, 0), (entity.end, 1)))
        is_elsewhere = of_name and of_name.sentences != {sentence}
        if of_name and is_elsewhere and is_free and not is_twin and (entity.score or 0) < CERTAIN:
            label = of_name.label
            if label != entity.label or not is_sure:
                entity = replace(entity, label=label, score=of_name.scores[label])
        agreed.append(entity)
    return agreed


def is_borne_out(documents: Iterable[Document]) -> bool | None:
    """Whether annotations give a name one label. None if too few names recur in other sentences."""
    same = 0
    different = 0
    for document in documents:
        if len({bare(entity.text) for entity in document.entities}) == len(document.entities):
            continue
        earlier: dict[str, set[str]] = {}
        for sentence in sentences_of(document):
            labels = defaultdict(set)
            for entity in sentence.entities:
                labels[bare(entity.text)].add(entity.label)
            for name in labels.keys() & earlier.keys():
                same += labels[name] == earlier[name]
                different += labels[name] != earlier[name]
            earlier |= labels
    if same + different < ENOUGH:
        return None
    return same >= AGREEMENT * (same + different)


def _votes(mentions: Iterable[Mention[AnyEntity]]) -> dict[str, _Votes]:
    votes: defaultdict[str, _Votes] = defaultdict(_Votes)
    for entity, sentence, _ in mentions:
        name = bare(entity.text)
        score = entity.score or 0
        votes[name].add(entity.label, score, 1, sentence)
        for short in _short_names(name, entity.label):
            votes[short].add(entity.label, score, FULL_NAME_WEIGHT, sentence)
    return dict(votes)


def _short_names(name: str, label: str) -> Iterator[str]:
    """A person's first name and surname, and an organisation's first word."""
    first, *rest = name.split()
    kind = kind_of(label)
    if rest and kind != "other" and len(first) > 2:
        yield first
    if rest and kind == "person":
        yield rest[-1]
