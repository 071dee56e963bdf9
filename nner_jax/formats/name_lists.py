"""Reads a list of names: a table of name, label and perhaps an id, in any order."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from nner_jax.errors import InputError, brief
from nner_jax.files import PathLike
from nner_jax.formats.inputs import find_files
from nner_jax.formats.reading import Reading
from nner_jax.formats.rows import Row, rows_of

Listed = tuple[str, str, str | None]  # A name, its label and its id.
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


def read_names(path: PathLike, reading: Reading) -> Iterator[Listed]:
    for file in find_files(path):
        rows = rows_of(file, reading)
        sample = list(islice(rows, _SAMPLE))
        skipped, columns = _columns(sample, file.name)
        for place, cells in sample[: skipped - 1] if skipped else ():
            reading.notes.add("lines above the header, skipped", f"{place} {brief(cells[0])}")
        width = max(columns.values()) + 1
        widest = max(width, len(sample[skipped - 1][1]) * bool(skipped))
        for place, cells in chain(sample[skipped:], rows):
            cells = cells + [""] * (width - len(cells))
            row = {role: cells[column].strip() for role, column in columns.items()}
            if not (row["name"] and row["label"]) or any(map(str.strip, cells[widest:])):
                raise InputError(
                    f"{place}: a row needs a name, a label and perhaps an id, and this is "
                    f"{brief(cells)}. Put a name that holds the delimiter in double quotes."
                )
            yield row["name"], row["label"], row.get("id") or None
            for name in re.split(r"[|;]", row["synonyms"]) if row.get("synonyms") else ():
                yield name.strip(), row["label"], row.get("id") or None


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
    """Ids have a shape, and labels repeat."""
    columns = {at: [row[at] for row in rows if row[at:] and row[at]] for at in range(4)}
    columns = {at: x for at, x in columns.items() if 2 * len(x) > len(rows) or _is_id(x)}
    if len(columns) not in (2, 3):
        raise InputError(f"{name}: it seems to have {len(columns)} column(s). {_ADVICE}")
    roles = {}
    if len(columns) == 3:
        *_, second, best = sorted(columns, key=lambda at: _is_id(columns[at]))
        if _is_id(columns[best]) == _is_id(columns[second]):
            raise InputError(f"{name}: nothing shows which column is the id. {_ADVICE}")
        roles["id"] = best
        del columns[best]

    def variety(at: int) -> tuple[int, bool, bool]:
        cells = set(columns[at])
        are_words = all(cell.replace("_", "").isalpha() for cell in cells)
        return len(cells), not are_words, not all(map(str.isupper, cells))

    label, text = sorted(columns, key=variety)
    has_many = len(set(columns[label])) > max(50, len(rows) / 2)
    if variety(label) == variety(text) or has_many:
        raise InputError(f"{name}: nothing shows which column is the label. {_ADVICE}")
    return roles | {"name": text, "label": label}


def _is_id(cells: Sequence[str]) -> int:
    """How sure that is, from 0."""
    fits = [sum(bool(re.fullmatch(shape, x)) for x in cells) > 0.9 * len(cells) for shape in _IDS]
    return len(fits) - fits.index(True) if any(fits) else 0
