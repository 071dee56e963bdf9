"""What a source calls its labels, and how much of its entities it marks."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property

from nner_jax.document import Document, Entity, reading_order
from nner_jax.errors import InputError, brief
from nner_jax.nesting import inner


@dataclass(frozen=True)
class Marking:
    rename: tuple[tuple[str, str], ...] = ()  # Old and new. A new name of "" drops the label.
    labels: tuple[str, ...] = ()  # Those that it marks, after renaming; none means all.
    partial: bool | str = False  # True: any entity may be unmarked. "inside": only inner ones.
    weight: float = 1.0

    @classmethod
    def of_flags(cls, rename: Iterable[str] | None, labels: Iterable[str] | None) -> "Marking":
        pairs: dict[str, str] = {}
        for item in _items(rename, "rename"):
            old, equals, new = map(str.strip, item.partition("="))
            if not (old and equals) or pairs.setdefault(old, new) != new:
                raise InputError(
                    f"--rename holds {brief(item)}, but takes one OLD=NEW for each label, with "
                    "commas between. OLD= drops a label."
                )
        return cls(tuple(pairs.items()), tuple(_items(labels, "labels")))

    def name(self, label: str) -> str:
        """What a label becomes, or "" if it is left out."""
        new = self._new_names.get(label, label)
        return new if not self.labels or new in self.labels else ""

    def names(self, labels: Iterable[str]) -> tuple[str, ...]:
        return tuple(filter(None, dict.fromkeys(map(self.name, labels))))

    def covers(self, label: str) -> bool:
        """Whether it says anything of a label, by its new name."""
        if self.labels:
            return label in self.labels
        return self._new_names.get(label) != "" or label in self._new_names.values()

    def check(self, known: Collection[str], place: str, elsewhere: Collection[str] = ()) -> None:
        """`known` are the labels before renaming. `labels` may also name those of `elsewhere`."""
        renamed = {self._new_names.get(label, label) for label in known}.union(elsewhere) - {""}
        for key, there in {"rename": known, "labels": renamed}.items():
            for label in self.labels if key == "labels" else self._new_names:
                if label not in there:
                    raise InputError(
                        f"{place}{key} names {brief(label)}, and there is no such label"
                        f"{' after renaming' * (key == 'labels' and bool(self.rename))}. "
                        f"The labels are: {', '.join(sorted(there)) or 'none'}."
                    )

    def relabelled(self, document: Document) -> Document:
        """Of entities that become the same, the surest stays."""
        if not (self.rename or self.labels):
            return document
        entities: dict[tuple[int, int, str], Entity] = {}
        for entity in sorted(document.entities, key=lambda entity: -(entity.score or 0)):
            if label := self.name(entity.label):
                entities.setdefault((entity.start, entity.end, label), replace(entity, label=label))
        return replace(document, entities=tuple(sorted(entities.values(), key=reading_order)))

    def on(self, document: Document) -> "Marked":
        values = (getattr(document, field.name) for field in fields(Document))
        return Marked(*values, marking=self)  # type: ignore[misc]

    @cached_property
    def _new_names(self) -> dict[str, str]:
        return dict(self.rename)


COMPLETE = Marking()


@dataclass(frozen=True, slots=True)
class Marked(Document):
    """A document that knows its source's marking, through any split into sides or sentences."""

    marking: Marking = COMPLETE


def marking_of(document: Document) -> Marking:
    return document.marking if isinstance(document, Marked) else COMPLETE


def judged_part(gold: Document, predicted: Document) -> Document:
    """The predicted entities of which `gold` says whether they are right."""
    if (marking := marking_of(gold)) is COMPLETE:
        return predicted
    entities = [entity for entity in predicted.entities if marking.covers(entity.label)]
    if marking.partial == "inside":
        unknown = inner(entities, gold.entities) - {entity.key for entity in gold.entities}
        entities = [entity for entity in entities if entity.key not in unknown]
    return replace(predicted, entities=tuple(entities))


def _items(values: Iterable[str] | None, flag: str) -> list[str]:
    items = [item.strip() for value in values or () for item in value.split(",") if item.strip()]
    if values and not items:
        raise InputError(f"--{flag} names no label.")
    return items
