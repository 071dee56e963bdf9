"""The span checks that every reader shares: raw mentions in, a sound document out."""

import dataclasses
import functools
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from numbers import Real
from typing import Any, NamedTuple

from nner_jax.core.document import Document, Entity, Span, reading_order
from nner_jax.core.errors import InputError, brief
from nner_jax.core.nesting import depth
from nner_jax.core.notes import Notes
from nner_jax.formats.offsets import Habits, Mention, in_code_points, inclusive_hint
from nner_jax.formats.reading import (
    MAX_DOCUMENT_CHARACTERS,
    MAX_NESTING,
    Reading,
    too_deep,
    too_large,
)
from nner_jax.text import split_words
from nner_jax.text.tokeniser import is_inside_word

DISCONTINUOUS = "discontinuous entities, only counted"
NO_ENTITIES = "documents without entities"


class Source(NamedTuple):
    """Where a document comes from."""

    place: str  # For messages: "file:line".
    id: str | int
    reading: Reading
    habits: Habits | None = None  # Those of its file.

    def counting(self, offsets: str) -> "Source":
        """For offsets whose unit is beyond doubt, whatever the user said of other files."""
        return Source(self.place, self.id, _counting(offsets, self.reading.notes))

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")

    def note(self, kind: str, detail: object = "", *, loses_document: bool = False) -> None:
        place = f"{self.place} {brief(detail) if detail else ''}".strip()
        if loses_document:
            self.reading.notes.lose(kind, place)
        else:
            self.reading.notes.add(kind, place)


@functools.lru_cache(1)
def _counting(offsets: str, notes: Notes) -> Reading:
    return Reading(offsets=offsets, notes=notes)


def passed_over(what: str) -> str:
    """The kind of note for a "relation" or an "event"."""
    return f"{what}s, passed over"


def from_text(
    text: str,
    mentions: Iterable[Mention],
    source: Source,
    discontinuous: Sequence[str] = (),
    **fields: Any,
) -> Document:
    """A document from character offsets. `fields` are its other attributes.

    `discontinuous` has the label of each such entity, or "" where that is not known.
    """
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise too_large(source.place)
    typed = [_typed(mention, source) for mention in mentions]
    entities: dict[tuple[int, int, str], Entity] = {}
    habits = source.habits or Habits()
    for mention in in_code_points(text, typed, source.place, source.reading, habits):
        entity = _trimmed(text, mention, source)
        if entity is None:
            continue
        if entity.key in entities:
            source.note("repeated entities, counted once", entity.text)
        else:
            entities[entity.key] = entity
    ordered = tuple(sorted(entities.values(), key=reading_order))
    if discontinuous:
        fields["discontinuous"] = len(discontinuous)
        fields["discontinuous_labels"] = tuple(filter(None, discontinuous))
    document = Document(text, ordered, source.id, **fields)
    _note_oddities(document, source.place, source.reading.notes)
    return document


def from_tokens(
    sentences: Sequence[Sequence[Any]],
    mentions: Iterable[Mention],
    source: Source,
    tags: Sequence[str] | None = None,
    glued: Container[int] = (),
    **fields: Any,
) -> Document:
    """A document from half-open token offsets, counted over all its sentences.

    Its text has a line break between sentences, and a space after a token unless it is `glued`.
    """
    tokens = list(chain.from_iterable(sentences))
    for token in tokens:
        if not isinstance(token, str):
            raise source.error(f"a token is {brief(token)}, but must be a string.")
    if tags is not None and not are_tags_for(tags, tokens):
        raise source.error(f"{len(tokens)} tokens need as many tags, not {brief(tags)}.")
    sentence_edges = list(accumulate(map(len, filter(None, sentences)), initial=0))
    text, spans = _joined(tokens, sentence_edges, glued)
    located = [_in_characters(mention, tokens, spans, source) for mention in mentions]
    return from_text(
        text,
        located,
        source.counting("codepoints"),
        tokens=spans,
        sentences=tuple(
            (spans[first][0], spans[stop - 1][1]) for first, stop in pairwise(sentence_edges)
        ),
        tags=None if tags is None else tuple(tags),
        **fields,
    )


def are_tags_for(tags: Sequence[object], tokens: Sequence[object]) -> bool:
    return len(tags) == len(tokens) and all(isinstance(tag, str) for tag in tags)


def _joined(
    tokens: Sequence[str], sentence_edges: Sequence[int], glued: Container[int]
) -> tuple[str, tuple[Span, ...]]:
    """The text of some tokens, and their places in it."""
    gaps = ["" if index in glued else " " for index in range(len(tokens))]
    for stop in sentence_edges[1:]:
        gaps[stop - 1] = "\n" if stop < len(tokens) else ""
    parts = list(chain.from_iterable(zip(tokens, gaps, strict=True)))
    edges = list(accumulate(map(len, parts), initial=0))
    return "".join(parts), tuple(zip(edges[:-1:2], edges[1::2], strict=True))


def _in_characters(
    mention: Mention, tokens: Sequence[str], spans: Sequence[Span], source: Source
) -> Mention:
    first, stop, label, quoted, *_ = _typed(mention, source)
    if not 0 <= first < stop <= len(tokens):
        raise source.error(
            f"the {label} entity at tokens [{first}, {stop}) is empty or lies outside the "
            f"{len(tokens)} tokens.{inclusive_hint(first, stop)}"
        )
    if quoted and _squeezed([quoted]) != _squeezed(tokens[first:stop]):
        source.note("entities whose text differs from their tokens, kept by offsets", quoted)
    start = spans[first][0]
    end = spans[stop - 1][1]
    if start == end:
        raise source.error(f"the {label} entity at token {first} has no text.")
    return mention._replace(start=start, end=end, text=None)


def checked(document: Document, place: str, notes: Notes) -> Document:
    """A document that was made in Python, after the checks that a file's get."""
    source = Source(place, document.id, Reading(offsets="codepoints", notes=notes))
    if not isinstance(document.text, str):
        raise source.error(f"its text is {brief(document.text)}, but must be a string.")
    for entity in document.entities:
        if not isinstance(entity, Entity):
            raise source.error(f"an entity is {brief(entity)}, but must be an Entity.")
    for name in ("tokens", "sentences"):
        check_order(getattr(document, name) or (), name, document.text, source)
    if document.tags and len(document.tags) != len(document.tokens or ()):
        raise source.error("it needs a tag for each token.")
    mentions = [
        Mention(
            *entity.key,
            entity.text,
            entity.score,
            head=entity.head,
            kb_id=entity.kb_id,
            canonical=entity.canonical,
            link_score=entity.link_score,
        )
        for entity in document.entities
    ]
    entities = from_text(document.text, mentions, source, tokens=document.tokens).entities
    return dataclasses.replace(document, entities=entities)


def check_order(spans: Sequence[Span], name: str, text: str, source: Source) -> None:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    if any(left > right for left, right in pairwise(edges)):
        raise source.error(f'"{name}" must lie in the text, in order and without overlap.')


def whole_number(value: Any, source: Source) -> int:
    """Accepts 3.0 and "3" too, as tables and forms export them."""
    if type(value) is int:
        return value
    if type(value) is float and value.is_integer():
        return int(value)
    if type(value) is str and value.strip().isdecimal() and len(value) < 20:
        return int(value)
    raise source.error(f"an offset is {brief(value)}, but must be a whole number.")


def _squeezed(parts: Iterable[str]) -> str:
    return "".join("".join(parts).split())


def _typed(mention: Mention, source: Source) -> Mention:
    """The mention with whole numbers as offsets, and a label without spaces at its edges."""
    start, end, label, text, score, *_ = mention
    has_plain_offsets = type(start) is type(end) is int
    has_plain_label = type(label) is str and label and label == label.strip()
    if has_plain_offsets and has_plain_label and score is None and isinstance(text, str | None):
        return mention  # The usual case, at a glance.
    if not isinstance(label, str) or not label.strip():
        raise source.error(f"a label is {brief(label)}, but must be a name.")
    if text is not None and not isinstance(text, str):
        raise source.error(f"an entity's text is {brief(text)}, but must be a string.")
    if score is not None and not isinstance(score, Real):
        raise source.error(f"a score is {brief(score)}, but must be a number.")
    if label != label.strip():
        source.note("labels with edge spaces, trimmed", label)
    return mention._replace(
        start=whole_number(start, source), end=whole_number(end, source), label=label.strip()
    )


def _trimmed(text: str, mention: Mention, source: Source) -> Entity | None:
    """The entity without spaces at its edges, or None if nothing else is left."""
    start, end = mention.start, mention.end
    covered = text[start:end]
    if not (covered[0].isalnum() and covered[-1].isalnum()):
        # Spaces, and invisible marks too, belong to no word.
        _, starts, ends = split_words(covered)
        if not starts:
            source.note("entities of spaces alone, left out", covered)
            return None
        if (starts[0], ends[-1]) != (0, len(covered)):
            source.note("entities with edge spaces, trimmed", covered)
            start, end = start + starts[0], start + ends[-1]
    head = mention.head
    if head and not start <= head[0] < head[1] <= end:
        source.note("heads that lie outside their entity, left out", text[start:end])
        head = None
    return Entity(
        start,
        end,
        mention.label,
        text[start:end],
        mention.score,
        head,
        mention.parse,
        _id(mention.kb_id, source),
        # Other tools use these keys for other things.
        mention.canonical if isinstance(mention.canonical, str) else None,
        mention.link_score if isinstance(mention.link_score, float | int) else None,
    )


def _id(value: object, source: Source) -> str | None:
    """An entity's id. Corpora write -1 or a dash where a name has none."""
    if value is None:
        return None
    if type(value) not in (str, int):
        raise source.error(f"an entity's kb_id is {brief(value)}, but must be a string.")
    name = str(value).strip()
    return None if name in ("", "-", "-1") else name


def _note_oddities(document: Document, place: str, notes: Notes) -> None:
    entities = document.entities
    for _ in range(document.discontinuous):
        notes.add(DISCONTINUOUS, place)
    if not entities:
        notes.add(NO_ENTITIES, place)
        return
    if len(entities) > MAX_NESTING and depth(entities) > MAX_NESTING:
        raise too_deep(place)
    for entity in entities:
        notes.see_label(entity.label, place)
    for entity in _cutting_words(document):
        kind = "entities that start or end inside a word, kept"
        notes.add(kind, f"{place} {brief(entity.text)}")
    for before, entity in pairwise(entities):
        if before.span == entity.span:
            notes.add("spans with a second label, kept", f"{place} {brief(entity.text)}")


def _cutting_words(document: Document) -> Iterator[Entity]:
    """The entities with an edge inside a word, where no given token has one."""
    text = document.text
    token_edges = None
    for entity in document.entities:
        before = text[entity.start - 1 : entity.start]
        after = text[entity.end : entity.end + 1]
        if not before.isalnum() and after in " .,":
            continue  # The usual case, at a glance.
        if inside := {edge for edge in entity.span if is_inside_word(text, edge)}:
            if token_edges is None:
                token_edges = set(chain.from_iterable(document.tokens or ()))
            if not inside.issubset(token_edges):
                yield entity
