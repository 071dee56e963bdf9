"""Reads CSV, TSV and Parquet files with a record in each row. A cell may hold JSON."""

import ast
import contextlib
import csv
import dataclasses
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from nner_jax.document import Document
from nner_jax.errors import InputError
from nner_jax.extras import import_extra
from nner_jax.formats.checks import Source
from nner_jax.formats.inputs import File
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, Reading, flag
from nner_jax.formats.records import Copy, read_records
from nner_jax.formats.records.stream import Placed
from nner_jax.formats.records.texts import TEXT_KEYS, obvious_key
from nner_jax.formats.text_stream import Text

Row = tuple[str, list[str]]  # Its place and its cells.
_SAMPLE = 50  # Rows, which choose the header and the column of the text.
_LIST = re.compile(r"""\s*\[\s*[\[({'"\d\]]|\{\s*['"]""")
_SPANS = re.compile(r"""\s*\[\s*([\[(]\d+,|\{["']start)""")


def looks_like_table(lines: Sequence[str]) -> bool:
    """Whether a file without a telling name has a header, and JSON spans in its cells."""
    header = {cell.strip(' "').lower() for cell in re.split("[,;\t]", lines[0])}
    return bool(header.intersection(TEXT_KEYS)) and any('{""start""' in line for line in lines[1:])


def rows_of(file: File, reading: Reading) -> Iterator[Row]:
    return _rows(Text(file, reading.encoding))


def read_table(text: Text, reading: Reading) -> Iterator[Document | Copy]:
    return _documents(_csv_records(text, reading), reading, text.name, text.id_prefix, "table")


def read_parquet(file: File, reading: Reading, id_prefix: str) -> Iterator[Document | Copy]:
    arrow = import_extra("pyarrow", "tables", file.name)
    parquet = import_extra("pyarrow.parquet", "tables", file.name)

    def records() -> Iterator[Placed]:
        try:
            with file.opener() as stream:
                batches = parquet.ParquetFile(stream).iter_batches(1000)
                rows = chain.from_iterable(batch.to_pylist() for batch in batches)
                for number, row in enumerate(rows, start=1):
                    # Dates and the like pass through as text.
                    yield f"{file.name}, row {number}", json.loads(json.dumps(row, default=str))
        except arrow.ArrowException as error:
            raise InputError(
                f"{file.name}: no Parquet file, or a damaged one ({error})."
            ) from error

    return _documents(records(), reading, file.name, id_prefix, "parquet")


def _documents(
    records: Iterator[Placed], reading: Reading, name: str, id_prefix: str, container: str
) -> Iterator[Document | Copy]:
    """Chooses the column of the text once, from the first rows."""
    sample = list(islice(records, _SAMPLE))
    column = reading.text_column
    if sample and not column:
        place, first = sample[0]
        longest = {
            key: max(
                (row[key] for _, row in sample if isinstance(row[key], str)), key=len, default=None
            )
            for key in first
        }
        named = {key.lower(): key for key in first if not isinstance(_parsed(first[key]), list)}
        column = next((named[key] for key in TEXT_KEYS if key in named), "")
        if not column and not {"tokens", "words", "passages"} & first.keys():
            plain = {key: _parsed(value) for key, value in longest.items()}
            column = obvious_key(plain, Source(place, "", reading))

    def parsed() -> Iterator[Placed]:
        for place, row in chain(sample, records):
            kept = (column, reading.id_column, "id")
            record = {key: x if key in kept else _parsed(x) for key, x in row.items()}
            for key, cell in record.items() if reading.purpose != "texts" else ():
                if key not in kept and isinstance(cell, str) and _SPANS.match(cell):
                    raise InputError(
                        f"{place}: the cell {key!r} begins like JSON, but is cut or damaged."
                    )
            if column and not record.get(column):
                reading.notes.add("rows without a text", place)
            yield place, record | ({column: ""} if record.get(column, "") is None else {})

    own = dataclasses.replace(reading, text_column=column)
    yield from read_records(parsed(), own, name, id_prefix, container)


def _csv_records(text: Text, reading: Reading) -> Iterator[Placed]:
    rows = _rows(text)
    sample = list(islice(rows, _SAMPLE))
    if not sample:
        return
    # A title may stand above the header. It has one cell, or many empty ones.
    filled = [sum(map(bool, row)) for _, row in sample]
    usual = Counter(filled).most_common(1)[0][0]
    titles = next(index for index, count in enumerate(filled) if count > 1 or usual == 1)
    for place, _ in sample[:titles]:
        reading.notes.add("lines above the header, skipped", place, loses_document=True)
    place, header = sample[titles]
    names = [name.strip() or f"column {number}" for number, name in enumerate(header, start=1)]
    is_unnamed = len(names) == 1 and names[0].lower() not in TEXT_KEYS
    if not reading.text_column and (is_unnamed or any(len(name.split()) > 4 for name in names)):
        raise InputError(
            f"{place}: is this line the header? If so, name the column of the texts: "
            f"{flag('text_column', 'NAME')}. If every line is a text, pass --format=lines."
        )
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{place}: {count} columns are named {name!r}. Rename them.")
    for place, row in chain(sample[titles + 1 :], rows):
        if any(row[len(names) :]):
            raise InputError(
                f"{place}: it has {len(row)} cells, and the header {len(names)}. "
                "Put a cell that holds the delimiter in double quotes."
            )
        yield place, dict(zip(names, row + [""] * len(names), strict=False))


def _rows(text: Text) -> Iterator[Row]:
    """The rows that are not empty, after their places."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARACTERS))
    lines: Iterable[str] = (line for _, line in text.lines(keep_endings=True))
    head = text.head_lines()
    if stated := re.fullmatch(r"sep=(.)", head[0]):  # Excel's hint.
        lines = chain([""], islice(lines, 1, None))
    delimiter = stated[1] if stated else _delimiter(head, text.path)
    # Quotes in a TSV file are text, unless they enclose cells as a spreadsheet's do.
    quoted = delimiter != "\t" or _is_quoted(text.head)
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, strict=True)  # type: ignore[arg-type]
    while True:
        place = f"{text.name}:{reader.line_num + 1}"
        try:
            row = next(reader, None)
        except csv.Error as error:
            raise InputError(f"{place}: a quote is misplaced or not closed ({error}).") from error
        if row is None:
            return
        if any(map(str.strip, row)):
            yield place, row


def _is_quoted(head: str) -> bool:
    try:
        list(csv.reader(head.splitlines(keepends=True), delimiter="\t", strict=True))
    except csv.Error as error:
        return "end of data" in str(error) and len(head) > 60_000  # Only the head was cut.
    return True


def _delimiter(lines: Sequence[str], path: str) -> str:
    """The one that most often divides rows as it divides an early line."""

    def merit(delimiter: str) -> int:
        widths = [
            len(row) for row in islice(csv.reader(lines, delimiter=delimiter), _SAMPLE) if row
        ]
        return max((widths.count(width) for width in widths[:4] if width > 1), default=0)

    usual = "\t" if path.lower().endswith(".tsv") else ","
    is_single = lines[0].strip(' "').lower() in TEXT_KEYS
    return usual if is_single else max([usual, ",", ";", "\t", "|"], key=merit)


def _parsed(cell: Any) -> Any:
    """The list or the object that a cell spells in JSON, or as pandas writes it; or the cell."""
    if isinstance(cell, str) and _LIST.match(cell):
        for parse in (
            json.loads,
            lambda text: json.loads(json.dumps(ast.literal_eval(text.strip()))),
        ):
            with contextlib.suppress(
                ValueError, SyntaxError, TypeError, RecursionError, MemoryError
            ):
                return parse(cell)
    return cell
