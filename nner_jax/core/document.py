"""Documents and entities. Offsets are half-open and count code points of the untouched text."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

Span = tuple[int, int]
Parse = tuple[Any, Any]  # The span of a word, or the parses of a left and a right part.
Key = tuple[int, int, str]  # The start, the end and the label of an entity.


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
    canonical: str | None = None  # The name of the thing that it mentions.
    link_score: float | None = None  # How near it is to a vocabulary's name, from 0 to 1.

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def key(self) -> Key:
        """What has to agree for two entities to match."""
        return self.start, self.end, self.label

    def moved(self, by: int) -> Self:
        """The same entity, `by` characters later in a text."""

        def move(offset: int) -> int:
            return offset + by

        return replace(
            self,
            start=move(self.start),
            end=move(self.end),
            head=map_offsets(move, self.head),
            parse=map_offsets(move, self.parse),
        )


@dataclass(frozen=True, slots=True)
class Document:
    """A text and its entities.

    `tokens`, `sentences` and `tags` (a part of speech for each token) are set only where the source
    gave them. `discontinuous` counts the source's entities that no single span can hold, and
    `discontinuous_labels` has their labels where those are known. `extra` carries a JSON record's
    other fields through to the output.
    """

    text: str
    entities: tuple[Entity, ...] = ()
    id: str | int = ""
    tokens: tuple[Span, ...] | None = None
    sentences: tuple[Span, ...] | None = None
    tags: tuple[str, ...] | None = None
    discontinuous: int = 0
    extra: Mapping[str, Any] = field(default_factory=dict)
    discontinuous_labels: tuple[str, ...] = ()

    def _repr_html_(self) -> str:
        """What a notebook shows: the text, with a bar under each entity."""
        from nner_jax.reports.pages import notebook_view

        return notebook_view(self)


AnyEntity = TypeVar("AnyEntity", bound=Entity)  # An entity, or a subclass that says more.


def reading_order(entity: Entity) -> tuple[int, int, str]:
    """Sort key: left to right, outer before inner."""
    return entity.start, -entity.end, entity.label


def map_offsets(move: Callable[[int], int], tree: Parse | None) -> Parse | None:
    """A span or a parse with each of its offsets moved. None stays None."""
    if not tree:
        return tree
    left, right = tree
    if isinstance(left, int):
        return move(left), move(right)
    return map_offsets(move, left), map_offsets(move, right)


def labels_in(documents: Iterable[Document]) -> set[str]:
    return {entity.label for document in documents for entity in document.entities}


def count_entities(documents: Iterable[Document]) -> int:
    return sum(len(document.entities) for document in documents)


def split_by_size(documents: Iterable[Document], limit: int) -> Iterator[list[Document]]:
    """Chunks of consecutive documents, each of about `limit` characters."""
    chunk = []
    size = 0
    for document in documents:
        chunk.append(document)
        size += len(document.text) + 20  # Empty documents take memory too.
        if size >= limit:
            yield chunk
            chunk = []
            size = 0
    if chunk:
        yield chunk
