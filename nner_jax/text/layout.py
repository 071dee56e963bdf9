"""Tells wrapped prose from headings, lists and tables."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import TypeVar

import regex

from nner_jax.text.tokeniser import UNSPACED

NEAR = 4  # The lines before and after one that show how wide the page is.
FULL = 0.75  # Of that width. Proportional type puts fewer letters in some lines.
WIDEST = 160  # Characters. A longer line was not wrapped.
PROSE = 2.5  # The least words a line, in prose that has its punctuation.
BARE_PROSE = 6  # And in prose that lacks it.
# Words that often begin a sentence, and seldom go on with a name.
OPENERS = frozenset(
    """After Although An As At Both But For Furthermore He Here However If In It Moreover On Our She
    Since That The Their There Therefore These They This Thus To We When While You""".split()
)
T = TypeVar("T")

_LINE = re.compile(r"[^\r\n\x85\u2028]*(?:\r\n|[\r\n\x85\u2028]|$)")
_HAS_LAYOUT = re.compile(r"[\r\n\x85\u2028\t|]|  ")
_BULLET = re.compile(r"\s*(?:[-*+–—•·▪◦‣●■]|\(?\d{1,3}[.)]|\(?[a-z]\))\s+")
_HEADING = re.compile(r"\s*(?:#{1,6} |[-=_*]{3,}\s*$)")
_CELL = re.compile(r"\t|(?<!\S)\||\|(?!\S)")
_GAP = re.compile(r"  +")
_STOP = regex.compile(r"[.!?…;؟।](?![\p{L}\p{N}])|[。！？、，]")
_ENDS = regex.compile(r"(?r)[.!?…:;؟।。！？]['\"\p{Pe}\p{Pf}]*\s*$|\D[.!?]\[?[\p{N},–-]+\]?$")
_GOES_ON = re.compile(r"(?:[,(/‐-]|\b(?:a|an|and|at|by|for|from|in|of|on|or|the|to|with))$")
_WORD = regex.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+")


def layout_breaks(text: str) -> Iterator[int]:
    """The offsets at which a heading, an item or a cell begins or ends. Blank lines aside."""
    if not _HAS_LAYOUT.search(text):
        return
    for is_blank, group in groupby(_LINE.finditer(text), key=lambda line: not line[0].strip()):
        if not is_blank:
            block = list(group)
            lines = [line[0].rstrip() for line in block]
            yield from _in_block(lines, [line.start() for line in block])


def _in_block(lines: Sequence[str], starts: Sequence[int]) -> Iterator[int]:
    """The breaks within lines that no blank line divides."""
    bullets = _bullets(lines)
    for first, stop in pairwise(_paragraph_edges(lines, bullets)):
        is_prose = _is_prose(lines[first:stop])
        for index in [first] if is_prose else range(first, stop):
            line = lines[index]
            start = starts[index]
            yield start
            if bullet := bullets[index]:
                yield start + bullet.end()
            borders = list(_CELL.finditer(line))
            # Spaces align columns, but they also justify prose.
            if len(lines) > 1 and not is_prose and not _ENDS.match(line):
                borders += _GAP.finditer(line)
            for border in borders:
                yield start + border.start()
                yield start + border.end()


def _bullets(lines: Sequence[str]) -> list[re.Match[str] | None]:
    """The mark that opens each line of a list. A lone one may be a wrapped dash, or a number."""
    bullets = [_BULLET.match(line) for line in lines]
    for index in range(1, len(lines)):
        is_lone = bullets[index] and sum(map(bool, _around(bullets, index))) == 1
        if is_lone and _may_wrap(lines, index):
            bullets[index] = None
    return bullets


def _paragraph_edges(lines: Sequence[str], bullets: Sequence[re.Match[str] | None]) -> list[int]:
    """The lines that do not go on from the one before, and then the number of lines."""
    has_cells = [bool(_CELL.search(line.lstrip())) for line in lines]
    edges = [0]
    for index in range(1, len(lines)):
        is_in_table = has_cells[index - 1] or has_cells[index]
        if bullets[index] or is_in_table or not _may_wrap(lines, index):
            edges.append(index)
    return [*edges, len(lines)]


def _may_wrap(lines: Sequence[str], index: int) -> bool:
    """Whether a line may go on from the one before."""
    before = lines[index - 1]
    line = lines[index].lstrip("> \t")
    first_word = _WORD.match(line)
    if _HEADING.match(before) or _HEADING.match(line) or not first_word:
        return False
    if _GOES_ON.search(before[-8:]):
        return True
    word = first_word[0]
    if word.rstrip(",") in OPENERS:
        return False
    is_lower = word.islower() and word.isalpha()
    if is_lower and _STOP.search(line) and max(before.count(" "), line.count(" ")) > 4:
        return True  # No sentence starts so.
    width = max(map(len, _around(lines, index)))
    is_full = len(before) + 1 + len(word) >= FULL * width
    return (is_full and width <= WIDEST) or (len(before) > WIDEST / 2 and word.islower())


def _is_prose(lines: Sequence[str]) -> bool:
    sample = lines[: max(1, min(len(lines) - 1, 2 * NEAR))]  # The last line may be short.
    words = sum(len(_WORD.findall(line, 0, WIDEST)) for line in sample) / len(sample)
    if _ENDS.match(lines[-1]) or any(_STOP.search(line) for line in lines[:-1]):
        return max(words, lines[-1].count(" ") / 2) >= PROSE
    return words >= BARE_PROSE and len(_GAP.findall(lines[0].strip())) < 2


def _around(values: Sequence[T], index: int) -> Sequence[T]:
    return values[max(0, index - NEAR) : index + NEAR]
