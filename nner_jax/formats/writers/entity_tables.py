"""Tables with a row for each entity: in a file, or for pandas."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from operator import attrgetter
from typing import Any

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError, brief, import_extra
from nner_jax.core.notes import Notes
from nner_jax.formats.writers.tables import write_table
from nner_jax.text.dividing import sentences_of
from nner_jax.text.rules import TextRules

SCHEMA = {
    "id": "string",
    "start": "int64",
    "end": "int64",
    "label": "string",
    "text": "string",
    "score": "float64",
    "kb_id": "string",
    "canonical": "string",
    "link_score": "float64",
}
_OF_ENTITY = attrgetter(*list(SCHEMA)[1:])


def write_entities(kind: str, documents: Iterable[Document], output: str, notes: Notes) -> None:
    write_table(kind, SCHEMA, _rows(documents, notes), output)


def to_frame(documents: Iterable[Document], *, sentences: bool = False) -> Any:
    """A pandas DataFrame with a row for each entity, and with `sentences` a column for its own.

    The columns are id, start, end, label, text, score, kb_id, canonical and link_score.
    """
    pandas = import_extra("pandas", "tables", "to_frame")
    listed = list(documents) if isinstance(documents, Iterable) else [documents]
    frame = pandas.DataFrame(list(_rows(listed, Notes())), columns=list(SCHEMA))
    for name in ("kb_id", "canonical"):
        if frame[name].isna().all():  # Or its type would depend on whether any entity has one.
            frame[name] = frame["label"].where(frame[name].notna())
    if sentences:
        frame["sentence"] = [sentence for document in listed for sentence in _sentences(document)]
    return frame.astype({name: kind for name, kind in SCHEMA.items() if kind != "string"})


def _rows(documents: Iterable[Document], notes: Notes) -> Iterator[tuple[Any, ...]]:
    for document in documents:
        if not isinstance(document, Document):
            raise InputError(f"documents holds {brief(document)}, but takes only Documents.")
        if not document.entities:
            notes.lose("documents without entities, which have no row", str(document.id))
        for entity in document.entities:
            yield document.id, *_OF_ENTITY(entity)


def _sentences(document: Document) -> Iterator[str]:
    """That of each entity."""
    texts = [sentence.text for sentence in sentences_of(document, TextRules(letter_ends=True))]
    ends = list(accumulate(map(len, texts)))
    for entity in document.entities:
        yield texts[bisect_right(ends, entity.start)].strip()
