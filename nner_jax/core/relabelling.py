"""Gives labels other names, and keeps only the wanted ones."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from nner_jax.core.document import AnyEntity, Document, Key, reading_order
from nner_jax.core.errors import InputError, brief


@dataclass(frozen=True)
class Relabelling:
    """What `--rename` and `--labels` ask for. By default it changes nothing."""

    rename: tuple[tuple[str, str], ...] = ()  # Old and new. A new name of "" drops the label.
    labels: tuple[str, ...] = ()  # Those to keep, after renaming; none means all.

    @property
    def changes_labels(self) -> bool:
        return bool(self.rename or self.labels)

    @cached_property
    def new_names(self) -> dict[str, str]:
        return dict(self.rename)

    def name(self, label: str) -> str:
        """What a label becomes, or "" if it is left out."""
        new = self.new_names.get(label, label)
        if self.labels and new not in self.labels:
            return ""
        return new

    def names(self, labels: Iterable[str]) -> tuple[str, ...]:
        """What remains of `labels`, in order and without repeats."""
        renamed = dict.fromkeys(self.name(label) for label in labels)
        return tuple(label for label in renamed if label)

    def check(self, known: Collection[str], place: str, elsewhere: Collection[str] = ()) -> None:
        """Refuses a label that does not exist.

        `known` are the labels before renaming. `labels` may also name those of `elsewhere`.
        """
        for label in self.new_names:
            if label not in known:
                raise _no_such_label(f"{place}rename", label, known)
        renamed = {self.new_names.get(label, label) for label in known}
        available = renamed.union(elsewhere) - {""}
        for label in self.labels:
            if label not in available:
                when = " after renaming" if self.rename else ""
                raise _no_such_label(f"{place}labels", label, available, when)

    def entities(self, entities: Iterable[AnyEntity]) -> list[AnyEntity]:
        """The wanted entities under their new labels. Of two that become one, the surer stays."""
        by_key: dict[Key, AnyEntity] = {}
        for entity in sorted(entities, key=lambda entity: -(entity.score or 0)):
            if label := self.name(entity.label):
                renamed = replace(entity, label=label)
                by_key.setdefault(renamed.key, renamed)
        return sorted(by_key.values(), key=reading_order)

    def relabelled(self, document: Document) -> Document:
        if not self.changes_labels:
            return document
        labels = tuple(filter(None, map(self.name, document.discontinuous_labels)))
        return replace(
            document,
            entities=tuple(self.entities(document.entities)),
            discontinuous=document.discontinuous - len(document.discontinuous_labels) + len(labels),
            discontinuous_labels=labels,
        )

    @property
    def wanted(self) -> list[str]:
        """`labels`, as they are called before renaming."""
        renamed = [old for old, new in self.rename if new in self.labels]
        return renamed + [label for label in self.labels if label not in self.new_names.values()]


SAME_LABELS = Relabelling()


def _no_such_label(place: str, label: str, known: Iterable[str], when: str = "") -> InputError:
    return InputError(
        f"{place} names {brief(label)}, and there is no such label{when}. "
        f"The labels are: {', '.join(sorted(known)) or 'none'}."
    )
