"""The rows of CSV and TSV files, as strings."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from nner_jax.core.errors import InputError
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, TEXT_KEYS
from nner_jax.formats.streams.text import Text

SAMPLE = 50  # Rows, which choose the delimiter, the header and the column of the text.


class Row(NamedTuple):
    place: str  # For messages.
    cells: list[str]

    @property
    def is_empty(self) -> bool:
        return not any(map(str.strip, self.cells))


def delimited_rows(text: Text) -> Iterator[Row]:
    """The rows that are not empty."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARACTERS))
    lines: Iterable[str] = (line for _, line in text.lines(keep_endings=True))
    head = text.head_lines()
    if stated := re.fullmatch(r"sep=(.)", head[0]):  # Excel's hint.
        lines = chain([""], islice(lines, 1, None))
    delimiter = stated[1] if stated else _delimiter(head, text.path)
    # Quotes in a TSV file are text, unless they enclose cells as a spreadsheet's do.
    if delimiter == "\t" and not _is_quoted(text.head):
        reader = csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE, strict=True)
    else:
        reader = csv.reader(lines, delimiter=delimiter, strict=True)
    while True:
        place = f"{text.name}:{reader.line_num + 1}"
        try:
            cells = next(reader, None)
        except csv.Error as error:
            raise InputError(f"{place}: a quote is misplaced or not closed ({error}).") from error
        if cells is None:
            return
        if delimiter == "\t" and _swallows_rows(cells):
            raise InputError(
                f"{place}: lone quotation marks join this row to later ones. Double them."
            )
        row = Row(place, cells)
        if not row.is_empty:
            yield row


def _is_quoted(head: str) -> bool:
    try:
        rows = csv.reader(head.splitlines(keepends=True), delimiter="\t", strict=True)
        return not any(map(_swallows_rows, rows))
    except csv.Error as error:
        return "end of data" in str(error) and len(head) > 60_000  # Only the head was cut.


def _swallows_rows(cells: Sequence[str]) -> bool:
    """Whether a cell has just the tabs and line breaks of some rows."""
    return any(0 < cell.count("\t") == cell.count("\n") * (len(cells) - 1) for cell in cells)


def _delimiter(lines: Sequence[str], path: str) -> str:
    """The one that most often divides rows as it divides an early line."""

    def merit(delimiter: str) -> int:
        widths = [len(row) for row in islice(csv.reader(lines, delimiter=delimiter), SAMPLE) if row]
        return max((widths.count(width) for width in widths[:4] if width > 1), default=0)

    usual = "\t" if path.lower().endswith(".tsv") else ","
    has_one_column = lines[0].strip(' "').lower() in TEXT_KEYS
    return usual if has_one_column else max([usual, ",", ";", "\t", "|"], key=merit)
