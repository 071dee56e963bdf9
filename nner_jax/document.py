"""Documents and entities. Offsets are half-open and count code points of the untouched text."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Entity:
    start: int
    end: int
    label: str
    text: str
    score: float | None = None

    @property
    def key(self) -> tuple[int, int, str]:
        """What has to agree for two entities to match."""
        return self.start, self.end, self.label

    def moved(self, by: int) -> "Entity":
        return replace(self, start=self.start + by, end=self.end + by)


@dataclass(frozen=True, slots=True)
class Document:
    """A text and its entities.

    `tokens`, `sentences` and `tags` (a part of speech for each token) are set only where the source
    gave them. `discontinuous` counts the source's entities that no single span can hold, and
    `extra` carries a JSON record's other fields through to the output.
    """

    text: str
    entities: tuple[Entity, ...] = ()
    id: str | int = ""
    tokens: tuple[Span, ...] | None = None
    sentences: tuple[Span, ...] | None = None
    tags: tuple[str, ...] | None = None
    discontinuous: int = 0
    extra: Mapping[str, Any] = field(default_factory=dict)


def reading_order(entity: Entity) -> tuple[int, int, str]:
    """Sort key: left to right, outer before inner."""
    return entity.start, -entity.end, entity.label
