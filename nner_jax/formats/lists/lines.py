"""Tells a list with a name on each line from a table, since a name may hold a comma."""

import csv
import re
from collections.abc import Iterator, Sequence

from nner_jax.core.errors import InputError
from nner_jax.formats.lists.columns import are_ids, are_labels, header_in
from nner_jax.formats.streams.rows import Row
from nner_jax.formats.streams.text import Text

MOST = 0.9  # Of the lines of a table have its delimiter.
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_PADDING = " \t\ufeff,;"  # A spreadsheet fills a row up with delimiters.


def has_a_name_a_line(text: Text) -> bool:
    lines = [line for line in map(_unpadded, text.head_lines()) if line]
    if not lines or lines[0].startswith("sep="):
        return not lines
    for delimiter in "\t;|,":
        rows = [Row("", next(csv.reader([line], delimiter=delimiter))) for line in lines]
        header = header_in(rows)
        if header is not None and len(rows[header].cells) > 1:
            return False
        divided = [row.cells for row in rows if len(row.cells) > 1]
        if delimiter == "\t" and len(divided) > (1 - MOST) * len(rows):
            return False
        if header is None and len(divided) > MOST * len(rows):
            return delimiter == "," and _are_names_with_commas(divided, text)
    return True


def lines_as_rows(text: Text) -> Iterator[Row]:
    for number, line in text.lines():
        if name := _unpadded(line):
            quoted = _QUOTED.fullmatch(name)
            yield Row(f"{text.name}:{number}", [quoted[1].replace('""', '"') if quoted else name])


def _unpadded(line: str) -> str:
    return line.rstrip(_PADDING).lstrip(" \ufeff")


def _are_names_with_commas(rows: Sequence[Sequence[str]], text: Text) -> bool:
    """As in "Lee, Ann": a space follows each comma."""
    if not all(row[1].startswith(" ") for row in rows):
        return False
    columns = [[row[column].strip() for row in rows] for column in (0, 1)]
    is_csv = text.path.lower().endswith(".csv")
    has_tags = all(map(str.isupper, columns[1]))
    if any(map(are_ids, columns)) or (is_csv and (has_tags or are_labels(columns[1]))):
        return False
    if has_tags or are_labels(columns[1]):
        raise InputError(
            f"{text.name}: its commas may divide columns, or be part of the names. Give it a "
            "header: name,label for two columns, or name for one."
        )
    return True
