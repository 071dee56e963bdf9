"""Turns the rows of a table into names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from nner_jax.core.errors import InputError, brief
from nner_jax.formats.lists.columns import EMPTY_MARKS, Columns, columns_of
from nner_jax.formats.lists.listed import ListedName
from nner_jax.formats.readers.literals import parsed_cell
from nner_jax.formats.reading import Reading
from nner_jax.formats.streams.rows import Row

SAMPLE = 5000  # Rows, which tell the columns apart.
_SEMICOLON = re.compile(r";(?![^()]{0,99}\))")  # Outside brackets, unlike that of "t(8;14)".
_BAR = re.compile(r"\|")
_SEMANTIC_TYPE = re.compile(r"T\d{3}")  # UMLS's codes, which are no model's labels.


def names_in_table(
    rows: Iterable[Row], place: str, usual_label: str, reading: Reading
) -> Iterator[ListedName]:
    """`usual_label` is for names that have none."""
    rows = iter(rows)
    sample = list(islice(rows, SAMPLE))
    columns = columns_of(sample, place)
    header = []
    if columns.header is not None:
        for title in sample[: columns.header]:
            kind = "lines above the header, skipped"
            reading.notes.add(kind, f"{title.place} {brief(title.cells[0])}")
        header = sample[columns.header].cells
        sample = sample[columns.header + 1 :]
    return names_in_rows(chain(sample, rows), columns, header, usual_label, reading)


def names_in_rows(
    rows: Iterator[Row], columns: Columns, header: Sequence[str], usual_label: str, reading: Reading
) -> Iterator[ListedName]:
    """From the rows below the header."""
    sample = list(islice(rows, SAMPLE))
    divider = _divider(sample, columns)
    reading.recognised.update(_described(columns, header))
    width = max(len(header), 1 + max(columns.name, columns.label or 0, columns.id or 0))
    for row in chain(sample, rows):
        if any(map(str.strip, row.cells[width:])):
            raise InputError(
                f"{row.place}: this row has more than {width} columns: {brief(row.cells)}. "
                "Put a name that holds the delimiter in double quotes."
            )
        names = _items(row, columns.name)
        for column in columns.synonyms:
            names += _items(row, column, divider)
        if not names:
            reading.notes.add("rows without a name, skipped", f"{row.place} {brief(row.cells)}")
        stated = _items(row, columns.label)
        if names and not stated and columns.label is not None:
            reading.notes.add(f"names without a label, which get {usual_label}", row.place)
        labels = [label for label in stated if not _SEMANTIC_TYPE.fullmatch(label)]
        kb_id = "|".join(_items(row, columns.id)) or None
        for label in labels or [usual_label]:
            for name in names:
                preferred = "" if name == names[0] else names[0]
                yield ListedName(name, label, kb_id, preferred, bool(labels))


def _items(row: Row, column: int | None, divider: re.Pattern[str] | None = None) -> list[str]:
    """What a cell holds: nothing, one value, or several."""
    if column is None or column >= len(row.cells):
        return []
    cell = row.cells[column].strip()
    if cell in EMPTY_MARKS:
        return []
    if cell.startswith(('["', "['")) and isinstance(parsed := parsed_cell(cell), list):
        items = map(str, parsed)
    elif divider:
        items = map(str, divider.split(cell))
    else:
        return [cell]
    return [item.strip() for item in items if item.strip() not in EMPTY_MARKS]


def _divider(sample: Sequence[Row], columns: Columns) -> re.Pattern[str]:
    """Semicolons divide synonyms only in a table that has no bars between them."""
    cells = [cell for row in sample for at in columns.synonyms for cell in row.cells[at : at + 1]]
    return _BAR if any("|" in cell for cell in cells) else _SEMICOLON


def _described(columns: Columns, header: Sequence[str]) -> Iterator[str]:
    roles = dict.fromkeys(columns.synonyms, "synonyms")
    for role, at in {"names": columns.name, "labels": columns.label, "ids": columns.id}.items():
        if at is not None:
            roles[at] = role
    for at in sorted({*roles, *range(len(header))}):
        heading = f" ({header[at].strip()})" if header else ""
        yield f"column {at + 1}{heading}: {roles.get(at, 'not used')}"
