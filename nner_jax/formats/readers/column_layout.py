"""Works out from its first lines what the columns of a file of tokens hold."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple
from unicodedata import normalize

from nner_jax.core.errors import InputError
from nner_jax.formats.readers.cells import Cells, Splitter, by_delimiter, by_spaces, fitted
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


@dataclass(frozen=True)
class Layout:
    """What each column holds, by its index."""

    split: Splitter
    width: int
    token: int
    tags: list[int]
    strict: bool  # Whether tags are like B-PER, and not like B or PER.
    part_of_speech: int | None
    sentence: int | None  # A column whose value changes where a sentence starts.
    blank: list[int]  # Columns that were empty so far, and may yet hold tags.
    indexed: bool  # The first column numbers the tokens.
    header: Cells
    by_character: bool  # Tokens are characters, and spaces are among them.
    has_flags: bool  # The last column says where sentences end and spaces are, as HIPE's does.

    def cells(self, line: str) -> Cells:
        return fitted(self.split(line), self.width, line, self.split)

    def is_comment(self, line: str, row: Cells) -> bool:
        """A token may be "#" or a hashtag too."""
        if _KEYED_COMMENT.match(line):
            return True
        if row[0] == "#" and not self.strict and len(row) == self.width:
            return False
        return row[0].startswith("#") and not self._holds_tags(row)

    def _holds_tags(self, row: Cells) -> bool:
        if len(row) != self.width:
            return False
        cells = [row[column] for column in self.tags]
        return all(TAG.fullmatch(cell) or cell in NO_TAG or cell.isdecimal() for cell in cells)


class _Sample(NamedTuple):
    """The first lines, divided in one way."""

    split: Splitter
    header: Cells
    rows: list[Cells]  # Those of the usual width.


def is_header(row: Cells) -> bool:
    return any(cell.lower() in _TOKEN_HEADERS for cell in row) and not any(map(TAG.fullmatch, row))


def looks_like_columns(lines: Sequence[str], beyond_doubt: bool) -> bool:
    split, _, rows = _best_sample(lines)
    if not rows:
        return any(map(NEW_DOCUMENT.fullmatch, lines))
    if 2 * _tagged(rows) <= len(rows) or _has_a_sentence_a_row(lines):
        return False
    cells = [cell for row in rows for cell in row]
    outside = cells.count("O")
    is_delimited = split is not by_spaces or any("\t" in line for line in lines[:20])
    if beyond_doubt:  # In prose, a word such as "B-cell" or "O" may end a line, but not all lines.
        opens = any(cell[:2] in ("B-", "I-") or cell == "B" for cell in cells)
        return outside > (0 if is_delimited and opens else 3)
    if outside or is_delimited:
        return True
    return len(rows[0]) == 2 and any(cell.startswith("B-") for cell in cells)


def _has_a_sentence_a_row(lines: Sequence[str]) -> bool:
    body = list(filter(str.strip, lines[1:20]))
    counts = (sum(_holds_a_sentence(by_delimiter(mark, line)) for line in body) for mark in "\t,;")
    return 2 * max(counts) > len(body)


def _holds_a_sentence(row: Cells) -> bool:
    """Whether one cell has several words, and another a tag for each."""
    parts = [cell.replace(", ", " ").split() for cell in row]
    tags = [len(part) for part in parts if len(part) > 1 and all(map(TAG.fullmatch, part))]
    return bool(tags) and sum(len(cell.split()) == tags[0] for cell in row) > 1


def layout_of(lines: Sequence[str], name: str, reading: Reading) -> Layout:
    split, header, rows = _best_sample(lines)
    columns = list(zip(*rows or [["", "O"]], strict=True))
    if len(columns) < 2:
        raise InputError(f"{name}: columns need a token and a tag on each line.")
    names = [cell.lower() for cell in header] if len(header) == len(columns) else []
    token = _token_column(columns, names)
    if all(map(TAG.fullmatch, columns[token])) and len(set(columns[token])) > 1:
        raise InputError(f"{name}: column {token + 1} holds tags, but must hold the tokens.")
    sentence = next(iter(_named(_SENTENCE_HEADER.fullmatch, names)), None)
    rest = [column for column in range(len(columns)) if column not in (token, sentence)]
    of_neighbours = _named(_NEIGHBOUR_HEADER.match, names)
    rest = [column for column in rest if column not in of_neighbours] or rest
    blank = [column for column in rest if set(columns[column]).issubset(NO_TAG)]
    tags = [column for column in rest if _holds_tags(columns[column])] or rest[-1:]
    others = [column for column in rest if column > token and column not in tags + blank]
    for column in tags[:-1]:
        if _holds_chunks(columns[column], beside_others=bool(others)):
            tags.remove(column)
            reading.notes.add("columns of syntactic chunks, ignored", f"{name} column {column + 1}")
    has_part_of_speech = others == [token + 1] and not all(map(str.isdecimal, columns[token + 1]))
    reading.recognised.add(f"tokens in column {token + 1}")
    reading.recognised.update(f"tags in column {column + 1}" for column in tags)
    return Layout(
        split=split,
        width=len(columns),
        token=token,
        tags=tags,
        strict=any(is_typed(cell) for column in tags for cell in columns[column]),
        part_of_speech=token + 1 if has_part_of_speech else None,
        sentence=sentence,
        blank=[column for column in blank if column not in tags],
        header=header,
        by_character=" " in columns[token] and _are_characters(columns[token]),
        has_flags=any("NoSpaceAfter" in cell or "EndOfSentence" in cell for cell in columns[-1]),
        indexed=token == 1 and sentence is None and columns[0][0] == "1",
    )


def _named(matches: Callable[[str], object], names: Sequence[str]) -> list[int]:
    return [column for column, name in enumerate(names) if matches(name)]


def _holds_chunks(cells: Sequence[str], beside_others: bool) -> bool:
    """CoNLL's column of syntactic chunks looks like entity tags."""
    labels = {cell[2:] for cell in cells if is_typed(cell)}
    return labels <= _CHUNKS and len(labels) >= (1 if beside_others else 2)


def _are_characters(cells: Sequence[str]) -> bool:
    return sum(len(normalize("NFC", cell)) == 1 for cell in cells) > 0.95 * len(cells)


def _token_column(columns: Sequence[Sequence[str]], names: Sequence[str]) -> int:
    """By its name; or else the first without numbers, tags, or something like a document's name."""
    for name in _TOKEN_HEADERS:
        if name in names:
            return names.index(name)
    for column, cells in enumerate(columns):
        numbers = sum(bool(_INDEX.fullmatch(cell)) for cell in cells)
        changes = sum(before != cell for before, cell in pairwise(cells))
        is_index = numbers >= max(len(cells) - 1, 1)
        is_fixed = len(cells) > 3 and 2 * changes < len(cells) - 1
        if not (is_index or is_fixed or all(map(TAG.fullmatch, cells))):
            is_last_tag = column == len(columns) - 1 and not _holds_tags(columns[0])
            return 0 if is_last_tag or _holds_tags(cells) else column
    return 0


def _holds_tags(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell not in NO_TAG]
    return 2 * _count_tags(filled) > len(filled)


def _count_tags(cells: Sequence[str]) -> int:
    return sum(bool(TAG.fullmatch(cell)) or cell in ("B", "I") for cell in cells)


def _tagged(rows: Sequence[Cells]) -> int:
    """How many rows have a tag in the column that has most."""
    if not rows or len(rows[0]) < 2:
        return 0
    return max(map(_count_tags, zip(*rows, strict=True)))


def _best_sample(lines: Sequence[str]) -> _Sample:
    """The way to divide lines that shows most tags."""
    lines = [
        line for line in lines if not (NEW_DOCUMENT.fullmatch(line) or _KEYED_COMMENT.match(line))
    ]
    first = next(filter(str.strip, lines), "")
    splitters: list[Splitter] = [by_spaces]
    if "\t" in first and is_header(first.split("\t")):
        # A table's empty cells count, and so its tabs are not just white space.
        splitters.insert(0, partial(by_delimiter, "\t"))
    splitters += [partial(by_delimiter, mark) for mark in ",;" if mark in "".join(lines[:9])]
    samples = [_sample(lines, split) for split in splitters]
    return max(samples, key=lambda sample: _tagged(sample.rows))


def _sample(lines: Sequence[str], split: Splitter) -> _Sample:
    divided = []
    for line in lines:
        row = split(line)
        if row and (not row[0].startswith("#") or TAG.fullmatch(row[-1])):
            divided.append((line, row))
    leading = _up_to_header([row for _, row in divided[:4]])
    header = leading[-1] if leading else []
    body = divided[len(leading) :]
    if header and split is not by_spaces:
        width = len(header)
    else:
        width = _usual_width([row for _, row in body])
    rows = [fitted(row, width, line, split) for line, row in body]
    usual = [row for row in rows if len(row) == width]
    if 2 * len(usual) <= len(rows):
        usual = [row[:1] for row in rows]  # No columns at all.
    return _Sample(split, header, usual)


def _up_to_header(rows: Sequence[Cells]) -> Sequence[Cells]:
    """The header and any title above it; or nothing, if a tag comes first."""
    for index, row in enumerate(rows):
        if any(map(TAG.fullmatch, row)):
            break
        if len(row) > 1 and is_header(row):
            return rows[: index + 1]
    return []


def _usual_width(rows: Sequence[Cells]) -> int:
    """A label with spaces makes its row wider, but an O does not."""
    outside = [row for row in rows if len(row) > 1 and row[-1] == "O"]
    widths = Counter(map(len, outside or rows))
    return widths.most_common(1)[0][0] if widths else 0
