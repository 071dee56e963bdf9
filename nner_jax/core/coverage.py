"""Which labels a file of annotations covers, and how completely."""

from dataclasses import dataclass, fields, replace

from nner_jax.core.document import Document
from nner_jax.core.nesting import inner
from nner_jax.core.relabelling import Relabelling


@dataclass(frozen=True)
class Coverage(Relabelling):
    """What the user says of one annotated source. It says nothing of labels beyond `labels`."""

    partial: bool | str = False  # True: any entity may be unmarked. "inside": only inner ones.
    weight: float = 1.0

    def covers(self, label: str) -> bool:
        """Whether the source says anything of a label, by its new name."""
        if self.labels:
            return label in self.labels
        is_dropped = self.new_names.get(label) == ""
        return not is_dropped or label in self.new_names.values()

    def attached_to(self, document: Document) -> "CoveredDocument":
        values = {field.name: getattr(document, field.name) for field in fields(Document)}
        return CoveredDocument(**values, coverage=self)


COMPLETE = Coverage()


@dataclass(frozen=True, slots=True)
class CoveredDocument(Document):
    """A document that keeps its source's coverage through any split into sides or sentences."""

    coverage: Coverage = COMPLETE


def coverage_of(document: Document) -> Coverage:
    return document.coverage if isinstance(document, CoveredDocument) else COMPLETE


def is_partial(document: Document) -> bool:
    """Whether any of its entities may be unmarked, and not only inner ones."""
    return coverage_of(document).partial is True


def judged_part(gold: Document, predicted: Document) -> Document:
    """The predicted entities of which `gold` says whether they are right."""
    coverage = coverage_of(gold)
    if coverage is COMPLETE:
        return predicted
    entities = [entity for entity in predicted.entities if coverage.covers(entity.label)]
    if coverage.partial == "inside":
        unknown = inner(entities, gold.entities) - {entity.key for entity in gold.entities}
        entities = [entity for entity in entities if entity.key not in unknown]
    return replace(predicted, entities=tuple(entities))
