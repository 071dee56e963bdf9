"""The rows of an Excel workbook, as strings."""

import datetime
import re
import warnings
from collections.abc import Iterator
from typing import Any

from nner_jax.core.errors import InputError, import_extra
from nner_jax.formats.reading import Reading
from nner_jax.formats.streams.archives import Allowance, open_zip
from nner_jax.formats.streams.files import File
from nner_jax.formats.streams.rows import Row

_DATE_PARTS = {"yyyy": "%Y", "yy": "%y", "mmmm": "%B", "mmm": "%b", "mm": "%m", "dd": "%d"}


def is_excel(file: File) -> bool:
    return file.path.lower().endswith((".xlsx", ".xlsm"))


def excel_rows(file: File, reading: Reading, gaps: bool = False) -> Iterator[Row]:
    """The rows of the first sheet that has any, and of later ones that begin with the same row.

    With `gaps`, empty rows come too.
    """
    openpyxl = import_extra("openpyxl", "tables", file.name)
    try:
        with warnings.catch_warnings(action="ignore"):  # Of styles that it does not know.
            content = open_zip(file, Allowance(file.name)).fp
            book = openpyxl.load_workbook(content, read_only=True, data_only=True, keep_links=False)
        yield from _rows(book, file.name, reading, gaps)
    except InputError:
        raise
    except Exception as error:  # A damaged workbook can fail in any way.
        raise InputError(f"{file.name}: no Excel workbook, or a damaged one ({error}).") from error


def _rows(book: Any, name: str, reading: Reading, gaps: bool) -> Iterator[Row]:
    header = None
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # A file may claim any size.
        place = f"{name}, sheet {sheet.title}"
        rows = (
            Row(f"{place}, row {number}", list(map(_shown, cells)))
            for number, cells in enumerate(sheet.iter_rows(), start=1)
        )
        filled = (row for row in rows if not row.is_empty)
        first = next(filled, None)
        if first is None:
            continue
        if sheet.sheet_state != "visible" or header not in (None, first.cells):
            reading.notes.lose("hidden sheets, or with other columns, skipped", place)
            continue
        if header is None:
            header = first.cells
            yield first
        yield from rows if gaps else filled


def _shown(cell: Any) -> str:
    """A cell's text, as Excel shows the usual formats of ids and dates."""
    value = cell.value
    shape = (cell.number_format or "").lower().split(";")[0].replace("\\", "")
    if isinstance(value, datetime.datetime):
        return _shown_date(value, shape)
    if type(value) in (int, float):
        if padded := re.fullmatch(r"0+(?:\.(0+))?", shape):
            decimals = len(padded[1] or "")
            return f"{value:0{len(shape)}.{decimals}f}"
        return str(int(value) if value % 1 == 0 else value)
    return "" if value is None else _unescaped(str(value))


def _unescaped(text: str) -> str:
    """Excel writes a character that XML cannot hold as _x000D_, by UTF-16 units."""
    if "_x" not in text:
        return text
    from openpyxl.utils.escape import unescape

    return str(unescape(text).encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _shown_date(value: datetime.datetime, shape: str) -> str:
    # The format that stands for the user's own, whatever that is, becomes ISO's.
    if shape == "mm-dd-yy" or not re.fullmatch(r"[ymd ./,-]+", shape):
        return str(value).removesuffix(" 00:00:00")
    parts = _DATE_PARTS | {"m": str(value.month), "d": str(value.day)}
    return value.strftime(re.sub(r"y+|m+|d+", lambda part: parts.get(part[0], "%A"), shape))
