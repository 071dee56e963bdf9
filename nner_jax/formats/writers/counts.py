"""The table of things: how often each is mentioned, and in how many documents."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from nner_jax.core.document import Document, Entity
from nner_jax.core.nesting import outermost
from nner_jax.core.notes import Notes
from nner_jax.formats.writers.tables import write_table
from nner_jax.text.folding import fold

SCHEMA = {
    "canonical": "string",
    "label": "string",
    "kb_id": "string",
    "mentions": "int64",
    "documents": "int64",
    "spellings": "string",
}
_Key = tuple[str, str | None, str]  # A label, and an id or else a name.


@dataclass(slots=True)
class _Thing:
    documents: int = 0
    names: Counter[str] = field(default_factory=Counter)
    spellings: Counter[str] = field(default_factory=Counter)


def write_counts(documents: Iterable[Document], output: str, notes: Notes) -> None:
    """As the output's ending says, and otherwise as CSV."""
    ending = output.lower().removesuffix(".gz").rpartition(".")[2]
    kind = ending if ending in ("tsv", "parquet") else "csv"
    write_table(kind, SCHEMA, _rows(documents), output)


def _rows(documents: Iterable[Document]) -> list[tuple[Any, ...]]:
    things: defaultdict[_Key, _Thing] = defaultdict(_Thing)
    for document in documents:
        mentions: defaultdict[_Key, list[Entity]] = defaultdict(list)
        for entity in document.entities:
            mentions[_key(entity)].append(entity)
        for key, of_thing in mentions.items():
            things[key].documents += 1
            for entity in outermost(of_thing):  # "[[Orin] Systems]" mentions its thing once.
                things[key].names[entity.canonical or entity.text] += 1
                things[key].spellings[" ".join(entity.text.split())] += 1
    rows = []
    for (label, kb_id, _), thing in things.items():
        spellings = "|".join(_commonest_first(thing.spellings))
        name = _commonest_first(thing.names)[0]
        rows.append((name, label, kb_id, thing.names.total(), thing.documents, spellings))
    return sorted(rows, key=lambda row: (-row[3], -row[4], row[0], row[1]))


def _key(entity: Entity) -> _Key:
    """Documents may differ in the case of a name, and in the stops of "U.S."."""
    if entity.kb_id:
        return entity.label, entity.kb_id, ""
    name = fold(entity.canonical or entity.text).casefold()
    return entity.label, None, " ".join(re.sub(r"(?<=[^\W\d])[.,]", "", name).split())


def _commonest_first(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda name: (-counts[name], name))
