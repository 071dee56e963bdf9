"""Works out what the columns of a list of names mean. Where that is not certain, it asks."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from nner_jax.core.errors import InputError, brief
from nner_jax.formats.streams.rows import Row

# How R, pandas, databases and people write an empty cell.
EMPTY_MARKS = frozenset(["", *"NA N/A n/a #N/A <NA> None nan NaN null NULL \\N - – — []".split()])
MOST_TITLES = 4  # Rows above the header.
MOST_LABELS = 50
FEW_ROWS = 5  # So few need not repeat a label.
# By role, in lower case and without marks.
_HEADERS = {
    "name": r"(entity|preferred|surface|canonical|concept|approved)?(name|text|form|term|symbol)s?"
    r"|entity|mention|pattern|word|pref(erred)?label|itemlabel",
    "label": r"(entity|ner|semantic)?(label|types?|category|class|tag|kind|group)",
    "id": r"(kb|entity|concept|class|term|db|mesh|wikidata|q)?(id|identifier|code)|cui|[iu]r[il]"
    r"|item",
    "synonyms": r"(exact)?synonyms?\d*|alias(es|symbols?)?\d*|(item)?alt(ernative)?(label|name)s?",
}
_OWN_WORDS = re.compile(r"(?i)[a-z]+[ _](name|id)")  # As "drug_name".
# From the surest sign of an id to the weakest. Names of genes have the last shape too.
_IDS = (r"\S+[:/]\S+", r"[A-Za-z_.-]{0,8}\d{3,}\S*|\d+", r"[A-Za-z]\d+", r"\S*\d\S*")
_ADVICE = "Give it a header that names its columns: name, and perhaps label, id and synonyms."


class Columns(NamedTuple):
    """The index of each role."""

    name: int
    label: int | None = None
    id: int | None = None
    synonyms: tuple[int, ...] = ()
    header: int | None = None  # The index of its row.


def columns_of(sample: Sequence[Row], place: str) -> Columns:
    if not sample:
        raise InputError(f"{place}: the list of names is empty.")
    header = header_in(sample)
    if header is None:
        return _by_content(sample, place)
    return by_header(sample[header], sample[header + 1 :])._replace(header=header)


def header_in(sample: Sequence[Row]) -> int | None:
    """A row that names two columns; or else one, if it is the first row that has several cells."""
    leading = sample[: MOST_TITLES + 1]
    for index, row in enumerate(leading):
        if len(_roles(row)) > 1:
            return index
    first = next((index for index, row in enumerate(leading) if _filled(row) > 1), 0)
    roles = _roles(sample[first])
    if not roles:
        return None
    column = next(iter(roles.values()))[0]
    is_repeated = sample[first].cells[column].strip() in _cells(sample[first + 1 :], column)
    return None if is_repeated and "name" not in roles else first  # A label such as "GROUP".


def by_header(header: Row, body: Sequence[Row]) -> Columns:
    roles = _roles(header)
    named = {column for columns in roles.values() for column in columns}
    others = [at for at, cell in enumerate(header.cells) if cell.strip() and at not in named]
    synonyms = roles.get("synonyms", [])
    if "name" not in roles:
        roles["name"] = _unnamed_names(roles, others, header, body)
    (name,) = _only(roles, "name", header)
    label = _only(roles, "label", header)
    kb_id = _only(roles, "id", header)
    return Columns(
        name=name,
        label=label[0] if label else None,
        id=kb_id[0] if kb_id else None,
        synonyms=tuple(column for column in synonyms if column != name),
    )


def are_ids(cells: Sequence[str]) -> bool:
    return _sureness_of_ids(cells) > 1


def are_labels(cells: Sequence[str]) -> bool:
    """Labels are few, and repeat."""
    return len(set(cells)) <= min(MOST_LABELS, len(cells) / 2)


def _roles(row: Row) -> dict[str, list[int]]:
    roles = defaultdict(list)
    for column, cell in enumerate(row.cells):
        for role, pattern in _HEADERS.items():
            if re.fullmatch(pattern, _plain(cell)):
                roles[role].append(column)
    stated = set(roles)
    for column, cell in enumerate(row.cells):
        found = _OWN_WORDS.fullmatch(cell.strip())
        is_taken = any(column in columns for columns in roles.values())
        if found and not is_taken and found[1].lower() not in stated:
            roles[found[1].lower()].append(column)
    return dict(roles)


def _unnamed_names(
    roles: dict[str, list[int]], others: Sequence[int], header: Row, body: Sequence[Row]
) -> list[int]:
    """The column of the names, where none is called so. It is taken out of any other role."""
    for column in roles.get("label", []):
        cells = _cells(body, column)
        is_in_ontology = "id" in roles or "synonyms" in roles or not others
        is_unique = len(set(cells)) > 0.9 * len(cells)
        if _plain(header.cells[column]) == "label" and is_in_ontology and is_unique:
            roles["label"].remove(column)
            return [column]
    if len(others) == 1:
        return list(others)
    if not others and "synonyms" in roles:
        return roles["synonyms"][:1]
    raise InputError(
        f"{header.place}: no column of {brief(header.cells)} is called name. {_ADVICE}"
    )


def _only(roles: dict[str, list[int]], role: str, header: Row) -> list[int]:
    """One column or none. Of several, the one that has the role's own name."""
    columns = roles.get(role, [])
    if len(columns) < 2:
        return columns
    exact = [column for column in columns if _plain(header.cells[column]) == role]
    if len(exact) != 1:
        rivals = " and ".join(repr(header.cells[column]) for column in columns)
        raise InputError(
            f"{header.place}: the columns {rivals} may each be the {role}. Call one {role}."
        )
    return exact


def _by_content(sample: Sequence[Row], place: str) -> Columns:
    """For a list without a header that we know. Ids have a shape, and labels repeat."""
    first, *body = sample
    cells = {}
    for column in range(min(4, max(len(row.cells) for row in sample))):
        filled = _cells(body or sample, column)
        if 2 * len(filled) > len(body) or (filled and _sureness_of_ids(filled)):
            cells[column] = _cells(sample, column)
    is_divided = any(_filled(row) > 1 for row in sample)
    if len(cells) not in ((2, 3) if is_divided else (1,)):
        raise InputError(f"{place}: nothing shows what its columns are. {_ADVICE}")
    kb_id = _column_of_ids(sample, cells, place)
    rest = {column: cells[column] for column in cells if column != kb_id}
    label = _column_of_labels(rest, place) if len(rest) == 2 else None
    (name,) = rest.keys() - {label}
    columns = Columns(name, label, kb_id)
    first_id = "".join(_cells([first], kb_id)) if kb_id is not None else ""
    if first_id and not _sureness_of_ids([first_id]):
        return columns._replace(header=0)
    if label is not None and kb_id is None and _may_be_header(cells[label]):
        raise InputError(f"{first.place}: is {brief(first.cells)} a header? {_ADVICE}")
    return columns


def _column_of_ids(sample: Sequence[Row], cells: dict[int, list[str]], place: str) -> int | None:
    if len(cells) == 1:
        return None
    # The first row may be a header.
    sureness = {at: _sureness_of_ids(_cells(sample[1:], at) or cells[at]) for at in cells}
    *_, second, best = sorted(cells, key=sureness.__getitem__)
    is_tie = sureness[best] == sureness[second]
    if len(cells) == 2:
        if sureness[best] < 2 or (are_labels(cells[second]) and not are_labels(cells[best])):
            return None
        may_be_counts = best > second and all(map(str.isdecimal, cells[best]))
        is_tie |= may_be_counts
    if is_tie:
        raise InputError(f"{place}: nothing shows which column is the id, if any. {_ADVICE}")
    return best


def _column_of_labels(cells: dict[int, list[str]], place: str) -> int:
    def variety(column: int) -> tuple[int, bool, bool]:
        distinct = set(cells[column])
        are_words = all(cell.replace("_", "").isalpha() for cell in distinct)
        return len(distinct), not are_words, not all(map(str.isupper, distinct))

    label, name = sorted(cells, key=variety)
    labels = cells[label]
    are_tags = all(map(str.isupper, labels)) and 2 * len(set(labels)) <= len(labels)
    is_short = len(labels) <= FEW_ROWS or len(set(labels)) < min(len(labels), FEW_ROWS + 1)
    if variety(label) == variety(name) or not (are_labels(labels) or are_tags or is_short):
        raise InputError(f"{place}: nothing shows which column is the label, if any. {_ADVICE}")
    return label


def _may_be_header(labels: Sequence[str]) -> bool:
    """Whether the first row's label is unlike the others: the only one of its kind or case."""
    first, *others = labels
    if first in others or len(others) < 2 or first.isupper():
        return False
    all_repeat = min(Counter(others).values()) > 1
    return all(map(str.isupper, others)) or (all_repeat and len(others) > 2)


def _sureness_of_ids(cells: Sequence[str]) -> int:
    """From 0."""
    for rank, shape in enumerate(_IDS):
        if sum(bool(re.fullmatch(shape, cell)) for cell in cells) > 0.9 * len(cells):
            return len(_IDS) - rank
    return 0


def _cells(rows: Sequence[Row], column: int) -> list[str]:
    cells = (row.cells[column].strip() for row in rows if column < len(row.cells))
    return [cell for cell in cells if cell not in EMPTY_MARKS]


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())
