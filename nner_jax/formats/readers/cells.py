"""Divides a line of a file of tokens into its cells."""

import csv
import re
from collections.abc import Callable

from nner_jax.formats.tags import TAG, is_typed

Cells = list[str]
Splitter = Callable[[str], Cells]


def by_spaces(line: str) -> Cells:
    """Tabs divide it if it has any, and spaces otherwise."""
    line = line.strip(" \t\ufeff")
    if not line:
        return []
    if " " not in line and "\t\t" not in line:
        return line.split("\t")
    return re.split(r" *\t[ \t]*" if "\t" in line else " +", line)


def by_delimiter(delimiter: str, line: str) -> Cells:
    line = line.strip(" \ufeff")
    is_quoted = '"' in line and delimiter != "\t"
    cells = next(csv.reader([line], delimiter=delimiter)) if is_quoted else line.split(delimiter)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def fitted(row: Cells, width: int, line: str, split: Splitter) -> Cells:
    """Joins a row's last tags, or a label that spaces have divided, or fills in empty cells."""
    if len(row) == width:
        return [row[0] or " ", row[1]] if width == 2 else row
    if split is not by_spaces:
        return row + [""] * (width - len(row)) if any(map(TAG.fullmatch, row)) else row
    if len(row) == width - 1 and row and line[0] in " \t" and TAG.fullmatch(row[0]):
        return [" ", *row]  # A token that is empty, or a space.
    if not 1 < width < len(row):
        return row
    leading = row[: width - 1]
    last = row[width - 1 :]
    if all(map(is_typed, last)):
        return [*leading, "|".join(last)]  # A tag for each entity over it.
    if is_typed(last[0]) and "\t" not in line.strip() and not any(map(TAG.fullmatch, last[1:])):
        return [*leading, " ".join(last)]
    return row
