"""Tells wrapped prose from headings, lists and tables, and finds citations after a full stop."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

import regex

from nner_jax.document import Span
from nner_jax.text.tokeniser import UNSPACED

NEAR = 4  # The lines before and after one that show how wide the page is.
FULL = 0.75  # Of that width. Proportional type puts fewer letters in some lines.
WIDEST = 160  # Characters. A longer line was not wrapped.
# Words a line: of prose that has its punctuation, and of prose that lacks it.
PROSE, BARE_PROSE = 2.5, 6
OPENERS = frozenset(
    """After Although An As At Both But For Furthermore He Here However If In It Moreover On Our She
    Since That The Their There Therefore These They This Thus To We When While You""".split()
)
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
_NUMBERS = r"\d{1,3}(?:[,–-] ?\d{1,3}){0,20}"
_AFTER_STOP = re.compile(
    r"[.!?]['\"”’)]?(?P<mark>"
    rf"(?P<sure>(?: ?\[{_NUMBERS}\][,–-]?){{1,20}}| ?[¹²³⁰⁴-⁹][¹²³⁰⁴-⁹,˒⁻–-]{{0,40}})"
    r"|\d{1,3}(?:[,–-]\d{1,3}){0,20}"
    r")(?=\s+(?P<next>\S{1,20})|\s*$)"
)
_TERM = regex.compile(r"(?r)\S{0,30}")
_PLAIN_END = regex.compile(r"(?:\p{Ll}{3}|[)\]%])$")
_NUMBERED = frozenset("chap eqn eqs fig figs ref refs sec tab ver vol vols".split())


def layout_breaks(text: str) -> Iterator[int]:
    """The offsets at which a heading, an item or a cell begins or ends. Blank lines aside."""
    if _HAS_LAYOUT.search(text):
        for is_blank, found in groupby(_LINE.finditer(text), key=lambda x: not x[0].strip()):
            if not is_blank:
                lines = list(found)
                yield from _in_block([x[0].rstrip() for x in lines], [x.start() for x in lines])


def _in_block(lines: Sequence[str], starts: Sequence[int]) -> Iterator[int]:
    bullets = [_BULLET.match(line) for line in lines]
    has_cells = [bool(_CELL.search(line.lstrip())) for line in lines]
    for index in range(1, len(lines)):  # A lone mark may be a wrapped dash, or a number.
        if bullets[index] and sum(map(bool, _around(bullets, index))) == 1:
            bullets[index] = None if _may_wrap(lines, index) else bullets[index]
    goes_on = (not (bullets[x] or any(has_cells[x - 1 : x + 1])) for x in range(1, len(lines)))
    firsts = [0] + [x for x, may in enumerate(goes_on, 1) if not (may and _may_wrap(lines, x))]
    for first, stop in zip(firsts, [*firsts[1:], len(lines)], strict=True):
        is_prose = _is_prose(lines[first:stop])
        for index in range(first, first + 1 if is_prose else stop):
            line, start = lines[index], starts[index]
            yield start
            if bullet := bullets[index]:
                yield start + bullet.end()
            # Spaces align columns, but they also justify prose.
            gaps = () if is_prose or _ENDS.match(line) or not lines[1:] else _GAP.finditer(line)
            for border in (*_CELL.finditer(line), *gaps):
                yield from (start + border.start(), start + border.end())


def _may_wrap(lines: Sequence[str], index: int) -> bool:
    """Whether a line may go on from the one before."""
    before, line = lines[index - 1], lines[index].lstrip("> \t")
    if _HEADING.match(before) or _HEADING.match(line) or not (found := _WORD.match(line)):
        return False
    word, width = found[0], max(map(len, _around(lines, index)))
    if word.rstrip(",") in OPENERS and not _GOES_ON.search(before[-8:]):
        return False
    is_lower = word.islower() and word.isalpha()
    if _GOES_ON.search(before[-8:]):
        return True
    if is_lower and _STOP.search(line) and max(before.count(" "), line.count(" ")) > 4:
        return True  # No sentence starts so.
    is_full = len(before) + 1 + len(word) >= FULL * width
    return (is_full and width <= WIDEST) or (len(before) > WIDEST / 2 and word.islower())


def _is_prose(lines: Sequence[str]) -> bool:
    sample = lines[: max(1, min(len(lines) - 1, 2 * NEAR))]  # The last line may be short.
    words = sum(len(_WORD.findall(line, 0, WIDEST)) for line in sample) / len(sample)
    if _ENDS.match(lines[-1]) or any(_STOP.search(line) for line in lines[:-1]):
        return max(words, lines[-1].count(" ") / 2) >= PROSE
    return words >= BARE_PROSE and len(_GAP.findall(lines[0].strip())) < 2


def _around(values: Sequence, index: int) -> Sequence:
    return values[max(0, index - NEAR) : index + NEAR]


def citations(text: str) -> Iterator[Span]:
    for found in _AFTER_STOP.finditer(text):
        if found["sure"] or _is_citation(text, found):
            yield found.span("mark")


def _is_citation(text: str, found: re.Match[str]) -> bool:
    """For plain digits, which may also be decimals, or part of a name such as PU.1."""
    term = _TERM.findall(text, max(0, found.start() - 30), found.start())[0]
    following = found["next"] or ""
    if term.lower().lstrip("([") in _NUMBERED or (following.isalpha() and following.islower()):
        return False
    if _PLAIN_END.search(term) or not found[0][1].isdecimal():
        return True
    if following.rstrip(",") in OPENERS and not term.replace(".", "").isdecimal():
        return True
    is_name = sum(map(str.isalpha, term)) > 1 or term.isalpha()
    return is_name and len(found["mark"]) > 1 and following[:1].isupper()
