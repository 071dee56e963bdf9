"""Documents and entities. Offsets are half-open and count code points of the untouched text."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

Span = tuple[int, int]
Parse = tuple[Any, Any]  # The span of a word, or the parses of a left and a right part.


@dataclass(frozen=True, slots=True)
class Entity:
    start: int
    end: int
    label: str
    text: str
    score: float | None = None
    head: Span | None = None
    parse: Parse | None = None
    kb_id: str | None = None  # What it is in a knowledge base.

    @property
    def key(self) -> tuple[int, int, str]:
        """What has to agree for two entities to match."""
        return self.start, self.end, self.label

    def moved(self, by: int) -> "Entity":
        head, parse = (map_offsets(lambda at: at + by, tree) for tree in (self.head, self.parse))
        return replace(self, start=self.start + by, end=self.end + by, head=head, parse=parse)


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


def map_offsets(move: Callable[[int], int], tree: Any) -> Any:
    """A span or a parse, or None, with each of its offsets moved."""
    return tree and tuple(move(x) if isinstance(x, int) else map_offsets(move, x) for x in tree)


def split_by_size(documents: Iterable[Document], limit: int) -> Iterator[list[Document]]:
    chunk, size = [], 0
    for document in documents:
        chunk.append(document)
        size += len(document.text) + 20  # Empty documents take memory too.
        if size >= limit:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
