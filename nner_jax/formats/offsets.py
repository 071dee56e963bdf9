"""Works out what a file's character offsets count.

Browser tools count UTF-16 units, and a text that was saved again may have gained or lost the
carriage returns that its offsets count. An entity's own text decides; without it, the user does.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from nner_jax.document import map_offsets
from nner_jax.errors import InputError, brief
from nner_jax.formats.reading import MAX_NESTING, Reading, flag, too_deep
from nner_jax.text import split_words

_ASTRAL = "[\U00010000-\U0010ffff]"


class Mention(NamedTuple):
    """An entity as a file states it, unchecked."""

    start: Any
    end: Any
    label: Any
    text: Any = None
    score: Any = None
    place: str = ""  # If it has a line of its own.
    head: Any = None  # Its start and its end, in the unit of the entity's.
    parse: Any = None


def in_code_points(
    text: str, mentions: Sequence[Mention], place: str, reading: Reading
) -> Sequence[Mention]:
    """The mentions with offsets that lie in `text` and agree with their own texts."""
    if not mentions:
        return mentions
    if sum(mention.end - mention.start for mention in mentions) > MAX_NESTING * len(text) and all(
        0 <= mention.start < mention.end <= len(text) for mention in mentions
    ):
        raise too_deep(place)
    in_utf16 = mentions if text.isascii() else _moved(text, mentions, _ASTRAL, counted_as=2)
    stated = in_utf16 if reading.offsets == "utf16" else mentions
    fault = _fault(text, stated, place)
    if not all(mention.text for mention in mentions):
        if not reading.offsets and _fits_better(text, in_utf16, than=mentions):
            raise InputError(
                f"{place}: the offsets after an emoji fit the words better as UTF-16 units than as "
                f"code points. Say which they are: {flag('offsets', 'utf16')}, or codepoints."
            )
    elif fault and not reading.offsets:
        for repair, moved in _repairs(text, mentions, in_utf16):
            if not _fault(text, moved, place):
                reading.notes.add(f"documents whose offsets {repair}, converted", place)
                return moved
    if fault:
        raise InputError(fault)
    return stated


def _repairs(
    text: str, mentions: Sequence[Mention], in_utf16: Sequence[Mention]
) -> Iterator[tuple[str, Sequence[Mention]]]:
    yield "count UTF-16 units", in_utf16
    yield "leave out carriage returns", _moved(text, mentions, r"\r(?=\n)", counted_as=0)
    yield "count carriage returns", _moved(text, mentions, r"(?<!\r)\n", counted_as=2)
    yield "count a byte-order mark", _mapped(mentions, lambda offset: offset - 1)


def _moved(
    text: str, mentions: Sequence[Mention], character: str, counted_as: int
) -> Sequence[Mention]:
    """Converts offsets in which each match of `character` was counted as that many units."""
    surplus = counted_as - 1
    places = [at.start() + surplus * n for n, at in enumerate(re.finditer(character, text))]
    return _mapped(mentions, lambda offset: offset - surplus * bisect_left(places, offset))


def _mapped(mentions: Sequence[Mention], move: Callable[[int], int]) -> Sequence[Mention]:
    return [
        m._replace(
            start=move(m.start),
            end=move(m.end),
            head=map_offsets(move, m.head),
            parse=map_offsets(move, m.parse),
        )
        for m in mentions
    ]


def _fault(text: str, mentions: Sequence[Mention], place: str) -> str:
    for start, end, label, quoted, _, own_place, *_ in mentions:
        entity = f"{own_place or place}: the {label} entity at [{start}, {end})"
        if not 0 <= start < end <= len(text):
            return f"{entity} is empty or lies outside the text of {len(text)} characters."
        # Tools write a line break inside an entity as a space, or as a backslash and an n.
        covered = text[start:end].split()
        if quoted and covered not in (quoted.split(), quoted.replace("\\n", " ").split()):
            return f"{entity} covers {brief(text[start:end])}, but its text is {brief(quoted)}."
    return ""


def _fits_better(text: str, mentions: Sequence[Mention], than: Sequence[Mention]) -> bool:
    if mentions == than:
        return False
    starts, ends = map(set, split_words(text)[1:])

    def fitting_edges(candidates: Sequence[Mention]) -> int:
        return sum((m.start in starts) + (m.end in ends) for m in candidates)

    return fitting_edges(mentions) > fitting_edges(than)
