"""The rows of CSV, TSV and Excel files, as strings."""

import csv
import datetime
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from nner_jax.errors import InputError, import_extra
from nner_jax.formats.inputs import Allowance, File, open_zip
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, Reading
from nner_jax.formats.records.texts import TEXT_KEYS
from nner_jax.formats.text_stream import Text

Row = tuple[str, list[str]]  # Its place and its cells. Empty rows are passed over.
SAMPLE = 50  # Rows, which choose the delimiter, the header and the column of the text.
_DATE_PARTS = {"yyyy": "%Y", "yy": "%y", "mmmm": "%B", "mmm": "%b", "mm": "%m", "dd": "%d"}


def rows_of(file: File, reading: Reading) -> Iterator[Row]:
    is_excel = file.path.lower().endswith((".xlsx", ".xlsm"))
    return excel_rows(file, reading) if is_excel else delimited_rows(Text(file, reading.encoding))


def excel_rows(file: File, reading: Reading, gaps: bool = False) -> Iterator[Row]:
    """Of the first sheet that has any, and of later ones that begin with the same row.

    With `gaps`, empty rows come too.
    """
    openpyxl, first = import_extra("openpyxl", "tables", file.name), None
    try:
        with warnings.catch_warnings(action="ignore"):  # Of styles that it does not know.
            content = open_zip(file, Allowance(file.name)).fp
            book = openpyxl.load_workbook(content, read_only=True, data_only=True, keep_links=False)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # A file may claim any size.
            place = f"{file.name}, sheet {sheet.title}"
            numbered = enumerate(sheet.iter_rows(), start=1)
            rows = ((f"{place}, row {n}", list(map(_shown, cells))) for n, cells in numbered)
            filled = (row for row in rows if any(map(str.strip, row[1])))
            for header in islice(filled, 1):
                if sheet.sheet_state != "visible" or first not in (None, header[1]):
                    reading.notes.lose("hidden sheets, or with other columns, skipped", place)
                    break
                yield from [header] * (first is None)
                first = header[1]
                yield from rows if gaps else filled
    except InputError:
        raise
    except Exception as error:  # A damaged workbook can fail in any way.
        raise InputError(f"{file.name}: no Excel workbook, or a damaged one ({error}).") from error


def _shown(cell: Any) -> str:
    """As Excel shows the usual formats of ids and dates."""
    value, shape = cell.value, (cell.number_format or "").lower().split(";")[0].replace("\\", "")
    if isinstance(value, datetime.datetime):
        # The format that stands for the user's own, whatever that is, becomes ISO's.
        if shape == "mm-dd-yy" or not re.fullmatch(r"[ymd ./,-]+", shape):
            return str(value).removesuffix(" 00:00:00")
        plain = _DATE_PARTS | {"m": str(value.month), "d": str(value.day)}
        return value.strftime(re.sub(r"y+|m+|d+", lambda part: plain.get(part[0], "%A"), shape))
    if type(value) in (int, float):
        if padded := re.fullmatch(r"0+(?:\.(0+))?", shape):
            return f"{value:0{len(shape)}.{len(padded[1] or '')}f}"
        return str(int(value) if value % 1 == 0 else value)
    return "" if value is None else re.sub(r"_x000D_", "\r", str(value))


def delimited_rows(text: Text) -> Iterator[Row]:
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
        if delimiter == "\t" and _swallows_rows(row):
            raise InputError(
                f"{place}: lone quotation marks join this row to later ones. Double them."
            )
        if any(map(str.strip, row)):
            yield place, row


def _is_quoted(head: str) -> bool:
    try:
        rows = csv.reader(head.splitlines(keepends=True), delimiter="\t", strict=True)
        return not any(map(_swallows_rows, rows))
    except csv.Error as error:
        return "end of data" in str(error) and len(head) > 60_000  # Only the head was cut.


def _swallows_rows(row: Sequence[str]) -> bool:
    """Whether a cell has just the tabs and line breaks of some rows."""
    return any(0 < cell.count("\t") == cell.count("\n") * (len(row) - 1) for cell in row)


def _delimiter(lines: Sequence[str], path: str) -> str:
    """The one that most often divides rows as it divides an early line."""

    def merit(delimiter: str) -> int:
        widths = [len(row) for row in islice(csv.reader(lines, delimiter=delimiter), SAMPLE) if row]
        return max((widths.count(width) for width in widths[:4] if width > 1), default=0)

    usual = "\t" if path.lower().endswith(".tsv") else ","
    is_single = lines[0].strip(' "').lower() in TEXT_KEYS
    return usual if is_single else max([usual, ",", ";", "\t", "|"], key=merit)
