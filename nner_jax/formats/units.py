"""The units that other tools count offsets in, and their conversion to code points."""

import re
from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class Unit(NamedTuple):
    description: str
    odd_characters: re.Pattern[str]  # Those that it does not count as one.
    surplus: Callable[[str], int]  # By how much more than one it counts such a character.


ODD_UNITS = {
    "utf16": Unit("count UTF-16 units", _ASTRAL, lambda _: 1),
    "lf": Unit("count a CRLF line ending as one", re.compile(r"\r(?=\n)"), lambda _: -1),
    "utf8": Unit("count UTF-8 bytes", re.compile(r"[^\0-\x7f]"), lambda odd: len(utf8(odd)) - 1),
    "crlf": Unit("count carriage returns", re.compile(r"(?<!\r)\n"), lambda _: 1),
}


def utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def described(units: str) -> str:
    """`units` are comma-separated, here and below."""
    return " and ".join(ODD_UNITS[name].description for name in units.split(","))


def to_code_points(text: str, units: str) -> Callable[[int], int] | None:
    """The function that converts offsets into `text`, or None if they would not change."""
    odd = sorted(
        (found.start(), ODD_UNITS[name].surplus(found[0]))
        for name in filter(None, units.split(","))
        for found in ODD_UNITS[name].odd_characters.finditer(text)
    )
    if not odd:
        return None
    places = []  # Where the file has each such character.
    shifts = [0]  # The surplus after each.
    for place, surplus in odd:
        places.append(place + shifts[-1])
        shifts.append(shifts[-1] + surplus)
    return lambda offset: offset - shifts[bisect_left(places, offset)]


def utf16_offsets(text: str) -> Callable[[int], int]:
    """The function that converts offsets in code points to UTF-16 units."""
    astral = [found.start() for found in _ASTRAL.finditer(text)]
    return lambda offset: offset + bisect_left(astral, offset)
