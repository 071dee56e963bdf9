"""Reads CSV, TSV, Excel and Parquet files with a record in each row. A cell may hold JSON."""

import ast
import contextlib
import io
import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

from nner_jax.document import Document
from nner_jax.errors import InputError, import_extra
from nner_jax.formats.checks import Source
from nner_jax.formats.column_layout import looks_like_columns
from nner_jax.formats.columns import read_columns
from nner_jax.formats.inputs import File
from nner_jax.formats.reading import Reading, flag
from nner_jax.formats.records import Copy, read_records
from nner_jax.formats.records.stream import Placed
from nner_jax.formats.records.texts import TEXT_KEYS, obvious_key, usual_key
from nner_jax.formats.rows import SAMPLE, Row, delimited_rows, excel_rows
from nner_jax.formats.text_stream import Text

_LIST = re.compile(r"""\s*\[\s*([\[({'"\d\]]|array\()|\{\s*['"]""")
_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_NUMPY = re.compile(
    rf"(?P<value>{_STRING}|[\d\]}})])(?P<gap>\s+(?=[-\d'\"\[{{(a]))?|\barray(?=\()|,\s*dtype=[^)]*|\bnan\b"
)
_SPANS = re.compile(r"""\s*\[\s*([\[(]\d+,|\{["']start)""")


def looks_like_table(lines: Sequence[str]) -> bool:
    """Whether a file without a telling name has a header, and JSON spans in its cells."""
    header = {cell.strip(' "').lower() for cell in re.split("[,;\t]", lines[0])}
    return bool(header.intersection(TEXT_KEYS)) and any('{""start""' in line for line in lines[1:])


def read_table(text: Text, reading: Reading) -> Iterator[Document | Copy]:
    records = _records(delimited_rows(text), reading)
    return _documents(records, reading, text.name, text.id_prefix, "table")


def read_excel(file: File, reading: Reading, id_prefix: str) -> Iterator[Document | Copy]:
    rows = excel_rows(file, reading)
    sample = list(islice(rows, SAMPLE))
    if not looks_like_columns([_tabbed(row) for row in sample], beyond_doubt=True):
        records = _records(chain(sample, rows), reading)
        return _documents(records, reading, file.name, id_prefix, "excel")
    # A token in each row. Empty rows divide the sentences.
    reading.formats_found.add("excel")
    content = "\n".join(map(_tabbed, excel_rows(file, reading, gaps=True)))
    lines = File(file.name, file.path, partial(io.BytesIO, content.encode(errors="replace")))
    return read_columns(Text(lines, "utf-8", id_prefix), reading)


def _tabbed(row: Row) -> str:
    return "\t".join(" ".join(cell.split()) for cell in row[1])


def read_parquet(file: File, reading: Reading, id_prefix: str) -> Iterator[Document | Copy]:
    arrow = import_extra("pyarrow", "tables", file.name)
    parquet = import_extra("pyarrow.parquet", "tables", file.name)

    def records() -> Iterator[Placed]:
        try:
            with file.undamaged(), file.opener() as stream:
                table = parquet.ParquetFile(stream)
                features = _features(table.schema_arrow.metadata)
                rows = chain.from_iterable(batch.to_pylist() for batch in table.iter_batches(1000))
                for number, row in enumerate(rows, start=1):
                    yield f"{file.name}, row {number}", _plain(row, features)
        except arrow.ArrowException as error:
            raise InputError(
                f"{file.name}: no Parquet file, or a damaged one ({error})."
            ) from error

    return _documents(records(), reading, file.name, id_prefix, "parquet")


def _features(metadata: Any) -> Any:
    """What Hugging Face says of the columns."""
    with contextlib.suppress(KeyError, TypeError, ValueError):
        return json.loads(metadata[b"huggingface"])["info"]["features"]


def _plain(value: Any, feature: Any) -> Any:
    """As JSON can hold it, with the names of a `ClassLabel` for its numbers."""
    while isinstance(feature, list) or "feature" in (feature or {}):
        feature = feature["feature"] if isinstance(feature, dict) else next(iter(feature), None)
    feature = feature if isinstance(feature, dict) else {}
    if isinstance(value, dict):
        return {key: _plain(inner, feature.get(key)) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner, feature) for inner in value]
    if type(value) is int and value in range(len(feature.get("names", ()))):
        return feature["names"][value]
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)


def _documents(
    records: Iterator[Placed], reading: Reading, name: str, id_prefix: str, container: str
) -> Iterator[Document | Copy]:
    """Chooses the column of the text once, from the first rows."""
    sample = list(islice(records, SAMPLE))
    column = reading.text_column
    if sample and not column:
        place, first = sample[0]
        cells = {key: [x[key] for _, x in sample if isinstance(x[key], str)] for key in first}
        plain = {key: _parsed(max(own, key=len, default=None)) for key, own in cells.items()}
        single = [key for key in first if not isinstance(_parsed(first[key]), list)]
        column = usual_key({key: plain[key] or "" for key in single})
        if not column and not {"tokens", "words", "passages"} & set(map(str.lower, first)):
            column = obvious_key(plain, Source(place, "", reading))

    def parsed() -> Iterator[Placed]:
        for place, row in chain(sample, records):
            kept = (column, reading.id_column, "id", "ID", "Id")
            record = {key: x if key in kept else _parsed(x) for key, x in row.items()}
            for key, cell in record.items() if reading.purpose != "texts" else ():
                if key not in kept and isinstance(cell, str) and _SPANS.match(cell):
                    raise InputError(
                        f"{place}: the cell {key!r} begins like JSON, but is cut or damaged."
                    )
            if column and not record.get(column):
                reading.notes.add("rows without a text", place)
            yield place, record | ({column: ""} if record.get(column, "") is None else {})

    own = replace(reading, text_column=column)
    yield from read_records(parsed(), own, name, id_prefix, container)


def _records(rows: Iterator[Row], reading: Reading) -> Iterator[Placed]:
    sample = list(islice(rows, SAMPLE))
    if not sample:
        return
    filled = [sum(map(bool, row)) for _, row in sample]
    usual = Counter(filled).most_common(1)[0][0]
    titles = next((at for at, (_, row) in enumerate(sample[:10]) if not _is_title(row, usual)), 0)
    for place, _ in sample[:titles]:
        reading.notes.lose("lines above the header, skipped", place)
    place, header = sample[titles]
    body = [row for _, row in sample[titles + 1 :]]
    # R gives the names of its rows no header cell.
    is_wider = all(len(row) == len(header) + 1 and " " not in row[0] for row in body)
    if body[1:] and is_wider and all(row[-1] for row in body):
        header = ["", *header]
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


def _is_title(cells: Sequence[str], usual: int) -> bool:
    """One above the header has few cells, or is a caption and its value."""
    first, *rest = (cell.strip() for cell in cells if cell.strip())
    if any(cell.lower() in TEXT_KEYS for cell in (first, *rest)):
        return False
    is_pair = len(rest) == 1 and (first.endswith(":") or rest[0][0].isdecimal() or usual > 3)
    return usual > 1 and (is_pair or not (rest or (len(cells) == usual == 2 and not cells[0])))


def _parsed(cell: Any) -> Any:
    """The list or the object that a cell spells in JSON, Python or NumPy; or the cell."""
    if isinstance(cell, str) and _LIST.match(cell):
        for parse in (
            partial(json.loads, parse_constant=lambda _: None),
            lambda text: json.loads(json.dumps(ast.literal_eval(_with_commas(text)))),
        ):
            with contextlib.suppress(
                ValueError, SyntaxError, TypeError, RecursionError, MemoryError
            ):
                return parse(cell)
    return cell


def _with_commas(literal: str) -> str:
    """NumPy prints none, and Python would join the strings of such a list into one."""

    def mended(found: re.Match[str]) -> str:
        if not found["value"]:
            return "None" * (found[0] == "nan")
        return found["value"] + "," * bool(found["gap"])

    return _NUMPY.sub(mended, literal.strip())
