"""Writes rows as CSV, TSV or Parquet."""

import csv
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from nner_jax.core.errors import InputError, import_extra
from nner_jax.system.atomic import open_output, replacing
from nner_jax.system.paths import as_path

Schema = Mapping[str, str]  # The Arrow type of each column.
Rows = Iterable[tuple[Any, ...]]
_FORMULA = ("=", "+", "-", "@")
_ROW_GROUP = 50_000


def write_table(kind: str, schema: Schema, rows: Rows, output: str) -> None:
    """`kind` is "csv", "tsv" or "parquet"."""
    if kind == "parquet":
        _write_parquet(schema, rows, output)
    else:
        _write_delimited("," if kind == "csv" else "\t", schema, rows, output)


def _write_delimited(delimiter: str, schema: Schema, rows: Rows, output: str) -> None:
    with open_output(output) as stream:
        if output.lower().endswith(".csv"):
            stream.write("\ufeff")  # Or Excel would not take UTF-8.
        # Quotes keep "a;=1" in one cell where a spreadsheet divides at semicolons.
        quoting = csv.QUOTE_NONNUMERIC if delimiter == "," else csv.QUOTE_MINIMAL
        writer = csv.writer(stream, delimiter=delimiter, quoting=quoting)  # type: ignore[arg-type]
        stream.write(delimiter.join(schema) + "\r\n")
        writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: object) -> object:
    """A cell that a spreadsheet would take for a formula gets an apostrophe in front."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA)
    return f"'{cell}" if is_formula else cell


def _write_parquet(schema: Schema, rows: Rows, output: str) -> None:
    arrow = import_extra("pyarrow", "tables", output)
    parquet = import_extra("pyarrow.parquet", "tables", output)
    if output == "-":
        raise InputError("parquet needs a file as --output.")
    typed = arrow.schema(schema.items())
    rows = iter(rows)
    with (
        replacing(as_path(output)) as scratch,
        scratch.open("wb") as stream,
        parquet.ParquetWriter(stream, typed) as writer,
    ):
        while group := list(islice(rows, _ROW_GROUP)):
            columns = zip(zip(*group, strict=True), schema.values(), strict=True)
            cells = [
                list(map(_encoded, cells)) if kind == "string" else cells for cells, kind in columns
            ]
            writer.write_table(arrow.table(cells, schema=typed))


def _encoded(cell: object) -> bytes | None:
    return None if cell is None else str(cell).encode(errors="backslashreplace")
