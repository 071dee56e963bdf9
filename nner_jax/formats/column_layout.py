"""Works out from its first lines what the columns of a file of tokens hold."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from unicodedata import normalize

from nner_jax.errors import InputError
from nner_jax.formats.reading import Reading
from nner_jax.formats.tags import TAG, is_typed

NEW_DOCUMENT = re.compile(
    r"\s*(?:-DOCSTART-(?:[\s,;].*)?|###(MEDLINE:\S+)\s*|# newdoc(?: id = (.*))?"
    r"|# (?:hipe2022:)?document_id = (.*))"
)
NO_TAG = ("_", "-", "")
_KEYED_COMMENT = re.compile(r"#\s*[\w:.]+ =")
_INDEX = re.compile(r"\d+([-.]\d+)?")
_CHUNKS = frozenset("NP VP PP ADJP ADVP SBAR PRT CONJP INTJ LST UCP NC VC PC".split())
_TOKEN_HEADERS = ("token", "tokens", "word", "words", "form")
_SENTENCE_HEADER = re.compile(r"(?i)sent(ence)?[\W_]*(id|idx|no|num|number)?")
_NEIGHBOUR_HEADER = re.compile(r"(prev|previous|next)[\W_]")  # Features of other rows.

Row = list[str]
Splitter = Callable[[str], Row]


@dataclass(frozen=True)
class Layout:
    split: Splitter
    width: int
    token: int
    tags: list[int]
    strict: bool  # Whether tags are like B-PER, and not like B or PER.
    part_of_speech: int | None
    sentence: int | None  # A column whose value changes where a sentence starts.
    blank: list[int]  # Columns that were empty so far, and may yet hold tags.
    indexed: bool
    header: Row
    by_character: bool  # Tokens are characters, and spaces are among them.
    has_flags: bool  # The last column says where sentences end and spaces are, as HIPE's does.

    def cells(self, line: str) -> Row:
        return _fitted(self.split(line), self.width, line, self.split)

    def holds_tags(self, row: Row) -> bool:
        cells = [row[column] for column in self.tags] if len(row) == self.width else ["?"]
        return all(TAG.fullmatch(cell) or cell in NO_TAG or cell.isdecimal() for cell in cells)

    def is_comment(self, line: str, row: Row) -> bool:
        if row[0] == "#" and not self.strict and len(row) == self.width:
            return bool(_KEYED_COMMENT.match(line))
        return bool(_KEYED_COMMENT.match(line)) or (row[0][:1] == "#" and not self.holds_tags(row))


def is_header(row: Row) -> bool:
    return any(cell.lower() in _TOKEN_HEADERS for cell in row) and not any(map(TAG.fullmatch, row))


def looks_like_columns(lines: Sequence[str], beyond_doubt: bool) -> bool:
    split, _, rows = _sample(lines)
    if not rows:
        return any(map(NEW_DOCUMENT.fullmatch, lines))
    tagged, cells = _tagged(rows), [cell for row in rows for cell in row]
    outside = cells.count("O")
    if beyond_doubt:  # In prose, a word such as "B-cell" or "O" may end a line, but not all lines.
        is_marked = split is not _by_spaces or any("\t" in line for line in lines[:20])
        opens = any(cell[:2] in ("B-", "I-") or cell == "B" for cell in cells)
        return tagged > 0.5 * len(rows) and outside > (0 if is_marked and opens else 3)
    is_plain = split is _by_spaces and "\t" not in "".join(lines[:20])
    return 2 * tagged > len(rows) and bool(
        outside or not is_plain or (len(rows[0]) == 2 and any(c[:2] == "B-" for c in cells))
    )


def layout_of(lines: Sequence[str], name: str, reading: Reading) -> Layout:
    split, header, rows = _sample(lines)
    columns = list(zip(*rows or [["", "O"]], strict=True))
    if len(columns) < 2:
        raise InputError(f"{name}: columns need a token and a tag on each line.")
    names = [cell.lower() for cell in header] if len(header) == len(columns) else []
    token = next((names.index(x) for x in _TOKEN_HEADERS if x in names), _token_column(columns))
    if all(map(TAG.fullmatch, columns[token])) and len(set(columns[token])) > 1:
        raise InputError(f"{name}: column {token + 1} holds tags, but must hold the tokens.")
    sentence = next((at for at, x in enumerate(names) if _SENTENCE_HEADER.fullmatch(x)), None)
    rest = [at for at in range(len(columns)) if at not in (token, sentence)]
    rest = [at for at in rest if not (names and _NEIGHBOUR_HEADER.match(names[at]))] or rest
    blank = [at for at in rest if set(columns[at]).issubset(NO_TAG)]
    tags = [at for at in rest if _holds_tags(columns[at])] or rest[-1:]
    others = [at for at in rest if at > token and at not in tags + blank]
    # CoNLL's column of syntactic chunks looks like entity tags.
    for at in tags[:-1]:
        labels = {cell[2:] for cell in columns[at] if is_typed(cell)}
        if labels <= _CHUNKS and len(labels) > (0 if others else 1):
            tags.remove(at)
            reading.notes.add("columns of syntactic chunks, ignored", f"{name} column {at + 1}")
    is_tagged = others == [token + 1] and not all(map(str.isdecimal, columns[token + 1]))
    reading.recognised.add(f"tokens in column {token + 1}")
    reading.recognised.update(f"tags in column {at + 1}" for at in tags)
    return Layout(
        split=split,
        width=len(columns),
        token=token,
        tags=tags,
        strict=any(is_typed(cell) for at in tags for cell in columns[at]),
        part_of_speech=token + 1 if is_tagged else None,
        sentence=sentence,
        blank=[at for at in blank if at not in tags],
        header=header,
        by_character=" " in columns[token] and _are_characters(columns[token]),
        has_flags=any("NoSpaceAfter" in cell or "EndOfSentence" in cell for cell in columns[-1]),
        indexed=token == 1 and sentence is None and columns[0][0] == "1",
    )


def _are_characters(cells: Sequence[str]) -> bool:
    return sum(len(normalize("NFC", cell)) == 1 for cell in cells) > 0.95 * len(cells)


def _token_column(columns: Sequence[Sequence[str]]) -> int:
    """The first that holds neither numbers, nor tags, nor something like a document's name."""
    for at, cells in enumerate(columns):
        is_index = sum(bool(_INDEX.fullmatch(cell)) for cell in cells) >= max(len(cells) - 1, 1)
        is_fixed = len(cells) > 3 and 2 * sum(a != b for a, b in pairwise(cells)) < len(cells) - 1
        if not (is_index or is_fixed or all(map(TAG.fullmatch, cells))):
            is_last_tag = at == len(columns) - 1 and not _holds_tags(columns[0])
            return 0 if is_last_tag or (at and _holds_tags(cells)) else at
    return 0


def _holds_tags(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell not in NO_TAG]
    return 2 * sum(bool(TAG.fullmatch(cell)) or cell in ("B", "I") for cell in filled) > len(filled)


def _tagged(rows: Sequence[Row]) -> int:
    """How many rows have a tag in the column that has most."""
    columns = list(zip(*rows, strict=True)) if len(rows[0]) > 1 else []
    return max(
        (sum(bool(TAG.fullmatch(x)) or x in ("B", "I") for x in c) for c in columns), default=0
    )


def _sample(lines: Sequence[str]) -> tuple[Splitter, Row, list[Row]]:
    """The way to divide lines that shows most tags, the header if any, and the usual rows."""
    lines = [x for x in lines if not (NEW_DOCUMENT.fullmatch(x) or _KEYED_COMMENT.match(x))]
    first = next(filter(str.strip, lines), "")
    # A table's empty cells count, and so its tabs are not just white space.
    has_header = "\t" in first and is_header(first.split("\t"))
    splitters: list[Splitter] = [partial(_by_delimiter, "\t")] if has_header else []
    splitters.append(_by_spaces)
    splitters += [partial(_by_delimiter, mark) for mark in ",;" if mark in "".join(lines[:9])]
    samples = []
    for split in splitters:
        pairs = [(line, row) for line in lines if (row := split(line))]
        pairs = [(line, row) for line, row in pairs if row[0][:1] != "#" or TAG.fullmatch(row[-1])]
        # A title may stand above the header.
        at = next((at for at, (_, row) in enumerate(pairs[:4]) if is_header(row) and row[1:]), -1)
        at = -1 if any(TAG.fullmatch(cell) for _, row in pairs[: at + 1] for cell in row) else at
        header, pairs = pairs[at][1] if at >= 0 else [], pairs[at + 1 :]
        # A label with spaces makes its row wider, but an O does not.
        widths = [len(row) for _, row in pairs if row[1:][-1:] == ["O"]]
        widths = widths or [len(row) for _, row in pairs]
        width = Counter(widths).most_common(1)[0][0] if widths else 0
        width = len(header) if header and split is not _by_spaces else width
        rows = [_fitted(row, width, line, split) for line, row in pairs]
        usual = [row for row in rows if len(row) == width]
        if 2 * len(usual) <= len(rows):
            usual = [row[:1] for row in rows]  # No columns at all.
        samples.append((split, header, usual))
    return max(samples, key=lambda sample: _tagged(sample[2]) if sample[2] else 0)


def _fitted(row: Row, width: int, line: str, split: Splitter) -> Row:
    """Joins a row's last tags, or a label that spaces have divided, or fills in empty cells."""
    if len(row) == width:
        return [row[0] or " ", row[1]] if width == 2 else row
    if split is not _by_spaces:
        return row + [""] * (width - len(row)) if any(map(TAG.fullmatch, row)) else row
    if 1 < width < len(row) and all(map(is_typed, row[width - 1 :])):
        return [*row[: width - 1], "|".join(row[width - 1 :])]  # A tag for each entity over it.
    if len(row) == width - 1 and line[0] in " \t" and row and TAG.fullmatch(row[0]):
        return [" ", *row]  # A token that is empty, or a space.
    is_divided = 1 < width < len(row) and is_typed(row[width - 1]) and "\t" not in line.strip()
    if is_divided and not any(map(TAG.fullmatch, row[width:])):
        return [*row[: width - 1], " ".join(row[width - 1 :])]
    return row


def _by_spaces(line: str) -> Row:
    line = line.strip(" \t\ufeff")
    if line and " " not in line and "\t\t" not in line:
        return line.split("\t")
    return re.split(r" *\t[ \t]*" if "\t" in line else " +", line) if line else []


def _by_delimiter(delimiter: str, line: str) -> Row:
    line = line.strip(" \ufeff")
    is_quoted = '"' in line and delimiter != "\t"
    cells = next(csv.reader([line], delimiter=delimiter)) if is_quoted else line.split(delimiter)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
