"""Reads a list of names: a table of name, label and perhaps an id, in any order."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice

from nner_jax.core.errors import InputError, brief
from nner_jax.formats.reading import Reading
from nner_jax.formats.streams.excel import excel_rows, is_excel
from nner_jax.formats.streams.inputs import find_files
from nner_jax.formats.streams.rows import Row, delimited_rows
from nner_jax.formats.streams.text import Text
from nner_jax.system.paths import PathLike

ListedName = tuple[str, str, str | None]  # A name, its label and its id.
_SAMPLE = 5000  # Rows, which tell the columns apart.
_HEADERS = {
    "name": r"(entity|preferred|surface)?(name|text|form|term)s?|entity|mention|pattern|word",
    "label": r"(entity|ner|semantic)?(label|type|category|class|tag|kind|group)",
    "id": r"(kb|entity|concept|db|mesh|wikidata|q)?(id|identifier|code)|cui|ur[il]",
    "synonyms": r"synonyms?|alias(es)?",
}
# From the surest sign of an id to the weakest. Names of genes have the last shape too.
_IDS = (r"\S+[:/]\S+", r"[A-Za-z_.-]{0,8}\d{3,}\S*|\d+", r"[A-Za-z]\d+", r"\S*\d\S*")
_ADVICE = "Give it a header with the columns name, label and perhaps id."


def read_names(path: PathLike, reading: Reading) -> Iterator[ListedName]:
    for file in find_files(path):
        if is_excel(file):
            rows = excel_rows(file, reading)
        else:
            rows = delimited_rows(Text(file, reading.encoding))
        sample = list(islice(rows, _SAMPLE))
        leading, columns = _columns(sample, file.name)
        widest = max(columns.values()) + 1
        if leading:
            *titles, header = sample[:leading]
            widest = max(widest, len(header.cells))
            for title in titles:
                place = f"{title.place} {brief(title.cells[0])}"
                reading.notes.add("lines above the header, skipped", place)
        for row in chain(sample[leading:], rows):
            yield from _names_in(row, columns, widest)


def _names_in(row: Row, columns: Mapping[str, int], widest: int) -> Iterator[ListedName]:
    cells = row.cells + [""] * (max(columns.values()) + 1 - len(row.cells))
    by_role = {role: cells[column].strip() for role, column in columns.items()}
    if not (by_role["name"] and by_role["label"]) or any(map(str.strip, cells[widest:])):
        raise InputError(
            f"{row.place}: a row needs a name, a label and perhaps an id, and this is "
            f"{brief(cells)}. Put a name that holds the delimiter in double quotes."
        )
    synonyms = re.split(r"[|;]", by_role["synonyms"]) if by_role.get("synonyms") else []
    for name in [by_role["name"], *synonyms]:
        yield name.strip(), by_role["label"], by_role.get("id") or None


def _columns(sample: Sequence[Row], name: str) -> tuple[int, dict[str, int]]:
    """How many rows are no names, and the column of each role."""
    if not sample:
        raise InputError(f"{name}: the list of names is empty.")
    for number, (_, cells) in enumerate(sample[:5], start=1):
        plain = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
        roles = {
            role: column
            for column, cell in reversed(list(enumerate(plain)))
            for role, pattern in _HEADERS.items()
            if re.fullmatch(pattern, cell)
        }
        if "name" not in roles and "synonyms" in roles:
            roles["name"] = roles.pop("synonyms")
        if {"name", "label"} <= roles.keys():
            return number, roles
        if len(roles) > 1:
            lacking = "label" if "name" in roles else "name"
            raise InputError(f"{sample[number - 1][0]}: no column is the {lacking}. {_ADVICE}")
    return 0, _by_content([[cell.strip() for cell in cells] for _, cells in sample], name)


def _by_content(rows: Sequence[Sequence[str]], name: str) -> dict[str, int]:
    """The column of each role, in a list without a header. Ids have a shape, and labels repeat."""
    columns = {}
    for column in range(4):
        cells = [row[column] for row in rows if column < len(row) and row[column]]
        if 2 * len(cells) > len(rows) or _is_id(cells):
            columns[column] = cells
    if len(columns) not in (2, 3):
        raise InputError(f"{name}: it seems to have {len(columns)} column(s). {_ADVICE}")
    roles = {}
    if len(columns) == 3:
        _, second, best = sorted(columns, key=lambda column: _is_id(columns[column]))
        if _is_id(columns[best]) == _is_id(columns[second]):
            raise InputError(f"{name}: nothing shows which column is the id. {_ADVICE}")
        roles["id"] = best
        del columns[best]

    def variety(column: int) -> tuple[int, bool, bool]:
        cells = set(columns[column])
        are_words = all(cell.replace("_", "").isalpha() for cell in cells)
        return len(cells), not are_words, not all(map(str.isupper, cells))

    label, text = sorted(columns, key=variety)
    has_many = len(set(columns[label])) > max(50, len(rows) / 2)
    if variety(label) == variety(text) or has_many:
        raise InputError(f"{name}: nothing shows which column is the label. {_ADVICE}")
    return roles | {"name": text, "label": label}


def _is_id(cells: Sequence[str]) -> int:
    """How sure it is that the cells are ids, from 0."""
    for rank, shape in enumerate(_IDS):
        if sum(bool(re.fullmatch(shape, cell)) for cell in cells) > 0.9 * len(cells):
            return len(_IDS) - rank
    return 0
