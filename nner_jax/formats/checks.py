"""The span checks that every reader shares: raw mentions in, a sound document out."""

import dataclasses
import functools
from collections.abc import Container, Iterable, Sequence
from itertools import accumulate, chain, pairwise
from numbers import Real
from typing import Any, NamedTuple

from nner_jax.document import Document, Entity, Span, reading_order
from nner_jax.errors import InputError, brief
from nner_jax.formats import reading as limits
from nner_jax.formats.offsets import Habits, Mention, in_code_points
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, MAX_NESTING, Reading, flag
from nner_jax.nesting import depth
from nner_jax.notes import Notes
from nner_jax.text import split_words
from nner_jax.text.tokeniser import is_inside_word

DISCONTINUOUS = "discontinuous entities, left out"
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
        (self.reading.notes.lose if loses_document else self.reading.notes.add)(kind, place)


@functools.lru_cache(1)
def _counting(offsets: str, notes: Notes) -> Reading:
    return Reading(offsets=offsets, notes=notes)


def from_text(text: str, mentions: Iterable[Mention], source: Source, **fields: Any) -> Document:
    """A document from character offsets. `fields` are its other attributes."""
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise limits.too_large(source.place)
    typed = [_typed(mention, source) for mention in mentions]
    entities: dict[tuple[int, int, str], Entity] = {}
    habits = source.habits or Habits()
    for mention in in_code_points(text, typed, source.place, source.reading, habits):
        entity = _trimmed(text, mention, source)
        if entity and entities.setdefault(entity.key, entity) is not entity:
            source.note("repeated entities, counted once", entity.text)
    ordered = tuple(sorted(entities.values(), key=reading_order))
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
    if tags is not None and (len(tags) != len(tokens) or not all(isinstance(t, str) for t in tags)):
        raise source.error(f"{len(tokens)} tokens need as many tags, not {brief(tags)}.")
    stops = list(accumulate(map(len, filter(None, sentences)), initial=0))
    gaps = [" " * (index not in glued) for index in range(len(tokens))]
    for stop in stops[1:]:
        gaps[stop - 1] = "\n" * (stop < len(tokens))
    parts = list(chain.from_iterable(zip(tokens, gaps, strict=True)))
    edges = list(accumulate(map(len, parts), initial=0))
    spans = tuple(zip(edges[:-1:2], edges[1::2], strict=True))
    located = []
    for mention in mentions:
        start, end, label, quoted, *_ = _typed(mention, source)
        if not 0 <= start < end <= len(tokens):
            raise source.error(
                f"the {label} entity at tokens [{start}, {end}) is empty or lies outside the "
                f"{len(tokens)} tokens."
                + f" If ends are inclusive, pass {flag('offsets', 'inclusive')}."
                * (start == end)
            )
        if quoted and _squeezed([quoted]) != _squeezed(tokens[start:end]):
            source.note("entities whose text differs from their tokens, kept by offsets", quoted)
        if spans[start][0] == spans[end - 1][1]:
            raise source.error(f"the {label} entity at token {start} has no text.")
        located.append(mention._replace(start=spans[start][0], end=spans[end - 1][1], text=None))
    return from_text(
        "".join(parts),
        located,
        source.counting("codepoints"),
        tokens=spans,
        sentences=tuple((spans[first][0], spans[stop - 1][1]) for first, stop in pairwise(stops)),
        tags=None if tags is None else tuple(tags),
        **fields,
    )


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
        Mention(e.start, e.end, e.label, e.text, e.score, head=e.head, kb_id=e.kb_id)
        for e in document.entities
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
    start, end, label, text, score, *rest = mention
    if type(start) is type(end) is int and type(label) is str and score is None:
        is_plain = text is None or type(text) is str
        if is_plain and label and label == label.strip():
            return mention
    if not isinstance(label, str) or not label.strip():
        raise source.error(f"a label is {brief(label)}, but must be a name.")
    if text is not None and not isinstance(text, str):
        raise source.error(f"an entity's text is {brief(text)}, but must be a string.")
    if score is not None and not isinstance(score, Real):
        raise source.error(f"a score is {brief(score)}, but must be a number.")
    if label != label.strip():
        source.note("labels with edge spaces, trimmed", label)
    start, end = whole_number(start, source), whole_number(end, source)
    return Mention(start, end, label.strip(), text, score, *rest)


def _trimmed(text: str, mention: Mention, source: Source) -> Entity | None:
    covered = text[mention.start : mention.end]
    if not (covered[0].isalnum() and covered[-1].isalnum()):
        # Spaces, and invisible marks too, belong to no word.
        _, starts, ends = split_words(covered)
        if not starts:
            source.note("entities of spaces alone, left out", covered)
            return None
        if (starts[0], ends[-1]) != (0, len(covered)):
            source.note("entities with edge spaces, trimmed", covered)
            start, end = mention.start + starts[0], mention.start + ends[-1]
            mention = mention._replace(start=start, end=end)
    start, end, label, _, score, _, head, parse, kb_id = mention
    if head and not start <= head[0] < head[1] <= end:
        source.note("heads that lie outside their entity, left out", text[start:end])
        head = None
    return Entity(start, end, label, text[start:end], score, head, parse, _id(kb_id, source))


def _id(value: Any, source: Source) -> str | None:
    """Corpora write -1 or a dash where a name has none."""
    if value is not None and type(value) not in (str, int):
        raise source.error(f"an entity's kb_id is {brief(value)}, but must be a string.")
    return None if value is None or (name := str(value).strip()) in ("", "-", "-1") else name


def _note_oddities(document: Document, place: str, notes: Notes) -> None:
    entities = document.entities
    for _ in range(document.discontinuous):
        notes.add(DISCONTINUOUS, place)
    if not entities:
        notes.add(NO_ENTITIES, place)
        return
    if len(entities) > MAX_NESTING and depth(entities) > MAX_NESTING:
        raise limits.too_deep(place)
    text, token_edges = document.text, None
    for entity in entities:
        notes.see_label(entity.label, place)
        start, end = entity.start, entity.end
        if not (text[start - 1 : start].isalnum() or text[end : end + 1].strip(" .,")):
            continue  # The usual case, at a glance.
        if inside := {at for at in (start, end) if is_inside_word(text, at)}:
            token_edges = token_edges or set(chain.from_iterable(document.tokens or ()))
        if inside and not inside.issubset(token_edges or ()):
            kind = "entities that start or end inside a word, kept"
            notes.add(kind, f"{place} {brief(entity.text)}")
    for before, entity in pairwise(entities):
        if before.start == entity.start and before.end == entity.end:
            notes.add("spans with a second label, kept", f"{place} {brief(entity.text)}")
