"""Reads CSV, TSV and Excel files with a record in each row. A cell may hold JSON."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice, zip_longest

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError
from nner_jax.formats.checks import Source
from nner_jax.formats.fields import Record
from nner_jax.formats.readers.column_layout import looks_like_columns
from nner_jax.formats.readers.columns import read_columns
from nner_jax.formats.readers.literals import parsed_cell
from nner_jax.formats.reading import TEXT_KEYS, Reading, flag
from nner_jax.formats.records import Copy, read_records
from nner_jax.formats.records.texts import obvious_key, usual_key
from nner_jax.formats.streams.excel import excel_rows
from nner_jax.formats.streams.files import File
from nner_jax.formats.streams.json_values import Placed
from nner_jax.formats.streams.rows import SAMPLE, Row, delimited_rows
from nner_jax.formats.streams.text import Text
from nner_jax.formats.tags import TAG

_SPANS = re.compile(r"""\s*\[\s*([\[(]\d+,|\{["']start)""")


def looks_like_table(lines: Sequence[str]) -> bool:
    """Whether a file without a telling name has a header, and JSON spans in its cells."""
    header = {cell.strip(' "').lower() for cell in re.split("[,;\t]", lines[0])}
    return bool(header.intersection(TEXT_KEYS)) and any('{""start""' in line for line in lines[1:])


def read_table(text: Text, reading: Reading) -> Iterator[Document | Copy]:
    records = _records(delimited_rows(text), reading)
    return table_documents(records, reading, text.name, text.id_prefix, "table")


def read_excel(file: File, reading: Reading, id_prefix: str) -> Iterator[Document | Copy]:
    rows = excel_rows(file, reading)
    sample = list(islice(rows, SAMPLE))
    if not looks_like_columns([_tabbed(row) for row in sample], beyond_doubt=True):
        records = _records(chain(sample, rows), reading)
        return table_documents(records, reading, file.name, id_prefix, "excel")
    # A token in each row. Empty rows divide the sentences.
    reading.formats_found.add("excel")
    content = "\n".join(map(_tabbed, excel_rows(file, reading, gaps=True)))
    lines = File(file.name, file.path, partial(io.BytesIO, content.encode(errors="replace")))
    return read_columns(Text(lines, "utf-8", id_prefix), reading)


def table_documents(
    records: Iterator[Placed], reading: Reading, name: str, id_prefix: str, container: str
) -> Iterator[Document | Copy]:
    """The documents of a table's rows. The column of the text is chosen once, from the first."""
    sample = list(islice(records, SAMPLE))
    if sample and not reading.text_column:
        reading = replace(reading, text_column=_text_column(sample, reading))
    rows = chain(sample, records)
    tags = _column_of_tags(sample, reading) if reading.purpose != "texts" else ""
    if tags:
        parsed = ((place, _tagged_row(row, tags, reading)) for place, row in rows)
        reading_of_rows = replace(reading, text_column="")
        yield from read_records(parsed, reading_of_rows, name, id_prefix, container)
        return
    parsed = ((place, _parsed_row(row, place, reading)) for place, row in rows)
    yield from read_records(parsed, reading, name, id_prefix, container)


def _tabbed(row: Row) -> str:
    return "\t".join(" ".join(cell.split()) for cell in row.cells)


def _text_column(sample: Sequence[Placed], reading: Reading) -> str:
    """Each column is judged by its longest string. "" if the rows hold tokens or passages."""
    place, first = sample[0]
    longest = {}
    for key in first:
        strings = [row[key] for _, row in sample if isinstance(row[key], str)]
        longest[key] = parsed_cell(max(strings, key=len, default=None))
        if isinstance(longest[key], str) and _are_tags(longest[key]):
            del longest[key]
    not_lists = [key for key in longest if not isinstance(parsed_cell(first[key]), list)]
    if usual := usual_key({key: longest[key] or "" for key in not_lists}):
        return usual
    listed = (key for key in first if key not in longest or not isinstance(longest[key], str))
    if {"tokens", "words", "passages"} & set(map(str.lower, listed)):
        return ""
    return obvious_key(longest, Source(place, "", reading))


def _parsed_row(row: Record, place: str, reading: Reading) -> Record:
    """The row with the lists and objects that its cells spell. Texts and ids stay as they are."""
    column = reading.text_column
    record = dict(row)
    for key, cell in row.items():
        if key in (column, reading.id_column, "id", "ID", "Id"):
            continue
        record[key] = cell = parsed_cell(cell)
        if reading.purpose != "texts" and isinstance(cell, str) and _SPANS.match(cell):
            raise InputError(f"{place}: the cell {key!r} begins like JSON, but is cut or damaged.")
    if column and not record.get(column):
        reading.notes.add("rows without a text", place)
    if record.get(column, "") is None:
        record[column] = ""
    return record


def _records(rows: Iterator[Row], reading: Reading) -> Iterator[Placed]:
    """Each row below the header, by the names of its columns."""
    sample = list(islice(rows, SAMPLE))
    if not sample:
        return
    titles = _count_titles(sample)
    for title in sample[:titles]:
        reading.notes.lose("lines above the header, skipped", title.place)
    header, *body = sample[titles:]
    names = _column_names(header, body, reading)
    for place, cells in chain(body, rows):
        if any(cells[len(names) :]):
            raise InputError(
                f"{place}: it has {len(cells)} cells, and the header {len(names)}. "
                "Put a cell that holds the delimiter in double quotes."
            )
        yield place, dict(zip_longest(names, cells[: len(names)], fillvalue=""))


def _column_names(header: Row, body: Sequence[Row], reading: Reading) -> list[str]:
    cells = ["", *header.cells] if _has_row_names(header, body) else header.cells
    names = [name.strip() or f"column {number}" for number, name in enumerate(cells, start=1)]
    is_unnamed = len(names) == 1 and names[0].lower() not in TEXT_KEYS
    if not reading.text_column and (is_unnamed or any(len(name.split()) > 4 for name in names)):
        raise InputError(
            f"{header.place}: is this line the header? If so, name the column of the texts: "
            f"{flag('text_column', 'NAME')}. If every line is a text, pass --format=lines."
        )
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{header.place}: {count} columns are named {name!r}. Rename them.")
    return names


def _has_row_names(header: Row, body: Sequence[Row]) -> bool:
    """R gives the names of its rows no header cell."""
    return len(body) > 1 and all(
        len(cells) == len(header.cells) + 1 and " " not in cells[0] and cells[-1]
        for _, cells in body
    )


def _count_titles(sample: Sequence[Row]) -> int:
    """How many rows stand above the header."""
    filled = Counter(sum(map(bool, row.cells)) for row in sample)
    usual, _ = filled.most_common(1)[0]
    if usual == 1:  # Beside a column that is mostly empty, the header fills more.
        usual = max(sum(map(bool, row.cells)) for row in sample[:10])
    for index, row in enumerate(sample[:10]):
        if not _is_title(row.cells, usual):
            return index
    return 0


def _is_title(cells: Sequence[str], usual: int) -> bool:
    """A title fills one cell, or is a caption and its value. Most rows fill `usual` cells."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    if usual <= 1 or any(cell.lower() in TEXT_KEYS for cell in filled):
        return False
    if len(filled) == 2:
        caption, value = filled
        return caption.endswith(":") or value[0].isdecimal() or usual > 3
    is_header_beside_index = len(cells) == usual == 2 and not cells[0]
    return len(filled) == 1 and not is_header_beside_index


def _column_of_tags(sample: Sequence[Placed], reading: Reading) -> str:
    """The column whose cells have a tag for each word, as "B-PER I-PER O"; or ""."""
    found = []
    for key in sample[0][1] if sample and reading.text_column else ():
        cells = [_tags_in(row[key]) for _, row in sample if row[key] and isinstance(row[key], str)]
        tags = list(chain.from_iterable(cells))
        is_by_word = max(map(len, cells), default=0) > 1
        is_gold = "pred" not in key.lower() and "chunk" not in key.lower()
        if is_by_word and is_gold and sum(map(bool, map(TAG.fullmatch, tags))) > 0.9 * len(tags):
            found.append(key)
    if len(found) > 1:
        raise InputError(f"{sample[0][0]}: {' and '.join(found)} each hold tags. Keep one column.")
    return "".join(found)


def _are_tags(cell: str) -> bool:
    tags = _tags_in(cell)
    return len(tags) > 1 and all(map(TAG.fullmatch, tags))


def _tags_in(cell: str) -> list[str]:
    """Beside spaces, a comma within a tag means several annotators."""
    return re.split(r",?\s+", cell.strip()) if " " in cell.strip() else cell.strip().split(",")


def _tagged_row(row: Record, tags: str, reading: Reading) -> Record:
    """As Hugging Face's records have tokens and tags."""
    ids = {key: row[key] for key in (reading.id_column, "id", "ID", "Id") if key in row}
    tokens = str(row[reading.text_column] or "").split()
    return ids | {"tokens": tokens, "ner_tags": _tags_in(row[tags]) if row[tags] else []}
