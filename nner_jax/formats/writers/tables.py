"""Tables with a row for each entity: CSV, TSV, Parquet and pandas."""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError, brief, import_extra
from nner_jax.core.notes import Notes
from nner_jax.system.atomic import open_output, replacing
from nner_jax.system.paths import as_path

COLUMNS = ("id", "start", "end", "label", "text", "score", "kb_id")
_FORMULA = ("=", "+", "-", "@")
_ROW_GROUP = 50_000


def entity_rows(documents: Iterable[Document], notes: Notes) -> Iterator[tuple[Any, ...]]:
    """The cells under `COLUMNS`."""
    for document in documents:
        if not isinstance(document, Document):
            raise InputError(f"documents holds {brief(document)}, but takes only Documents.")
        if not document.entities:
            kind = "documents without entities, which have no row"
            notes.lose(kind, str(document.id))
        for entity in document.entities:
            yield document.id, *entity.key, entity.text, entity.score, entity.kb_id


def write_delimited(
    delimiter: str, documents: Iterable[Document], output: str, notes: Notes
) -> None:
    with open_output(output) as stream:
        if output.lower().endswith(".csv"):
            stream.write("\ufeff")  # Or Excel would not take UTF-8.
        # Quotes keep "a;=1" in one cell where a spreadsheet divides at semicolons.
        quoting = csv.QUOTE_NONNUMERIC if delimiter == "," else csv.QUOTE_MINIMAL
        writer = csv.writer(stream, delimiter=delimiter, quoting=quoting)  # type: ignore[arg-type]
        stream.write(delimiter.join(COLUMNS) + "\r\n")
        writer.writerows(map(_inert, row) for row in entity_rows(documents, notes))


def _inert(cell: object) -> object:
    """A cell that a spreadsheet would take for a formula gets an apostrophe in front."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA)
    return f"'{cell}" if is_formula else cell


def write_parquet(documents: Iterable[Document], output: str, notes: Notes) -> None:
    arrow = import_extra("pyarrow", "tables", output)
    parquet = import_extra("pyarrow.parquet", "tables", output)
    if output == "-":
        raise InputError("parquet needs a file as --output.")
    kinds = ("string", "int64", "int64", "string", "string", "float64", "string")
    rows = entity_rows(documents, notes)
    schema = arrow.schema(zip(COLUMNS, kinds, strict=True))
    with (
        replacing(as_path(output)) as scratch,
        scratch.open("wb") as stream,
        parquet.ParquetWriter(stream, schema) as writer,
    ):
        while group := list(islice(rows, _ROW_GROUP)):
            encoded = ([_encoded(str(row[0])), *map(_encoded, row[1:])] for row in group)
            writer.write_table(arrow.table(list(zip(*encoded, strict=True)), schema=schema))


def _encoded(cell: Any) -> Any:
    return cell.encode(errors="backslashreplace") if isinstance(cell, str) else cell


def to_frame(documents: Iterable[Document]) -> Any:
    """A pandas DataFrame with a row for each entity: id, start, end, label, text, score, kb_id."""
    pandas = import_extra("pandas", "tables", "to_frame")
    listed = documents if isinstance(documents, Iterable) else [documents]
    frame = pandas.DataFrame(list(entity_rows(listed, Notes())), columns=COLUMNS)
    if frame["kb_id"].isna().all():  # Or its type would depend on whether any entity has one.
        frame["kb_id"] = frame["label"].where(frame["kb_id"].notna())
    return frame.astype({"start": "int64", "end": "int64", "score": "float64"})
