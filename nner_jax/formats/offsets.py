"""Works out what a file's character offsets count.

Browser tools count UTF-16 units, and a text that was saved again may have gained or lost the
carriage returns that its offsets count. Entities' own texts decide, then the edges of words, and
where neither can, the user.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from nner_jax.document import map_offsets
from nner_jax.errors import InputError, brief
from nner_jax.formats.reading import MAX_NESTING, UNITS, Reading, flag, too_deep
from nner_jax.text.tokeniser import is_inside_word

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
# For each way of counting: its description, the characters that it counts otherwise, and by how
# much more than one.
_UNITS: dict[str, tuple[str, re.Pattern[str], Callable[[str], int]]] = {
    "utf16": ("count UTF-16 units", _ASTRAL, lambda _: 1),
    "lf": ("count a CRLF line ending as one", re.compile(r"\r(?=\n)"), lambda _: -1),
    "utf8": ("count UTF-8 bytes", re.compile(r"[^\0-\x7f]"), lambda c: len(utf8(c)) - 1),
    "crlf": ("count carriage returns", re.compile(r"(?<!\r)\n"), lambda _: 1),
}
_LIKELY = ("utf16", "lf", "utf16,lf")  # What annotation tools are known to count.
_SETTLED = 1000  # Entities that end with their words, after which a file's ends are not doubted.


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
    kb_id: Any = None


Mentions = Sequence[Mention]


class Habits:
    """What the earlier documents of a file have shown of its offsets."""

    def __init__(self, usually_code_points: bool = True) -> None:
        self.usually_code_points = usually_code_points
        self.proven: set[str] = set()
        self.refuted: set[str] = set()
        self.ends: Counter[str] = Counter()


def in_code_points(
    text: str, mentions: Mentions, place: str, reading: Reading, habits: Habits
) -> Mentions:
    """The mentions with half-open offsets that lie in `text` and agree with their own texts."""
    if not mentions:
        return mentions
    if sum(mention.end - mention.start for mention in mentions) > MAX_NESTING * len(text) and all(
        0 <= mention.start < mention.end <= len(text) for mention in mentions
    ):
        raise too_deep(place)
    stated = reading.conventions
    if not stated and all(
        m.text == text[m.start : m.end] != "" and m.start >= 0 and m.end <= len(text)
        for m in mentions
    ):
        return mentions
    if "inclusive" in stated:
        mentions = _longer(mentions)
    if stated.intersection(UNITS):
        mentions = _converted(text, mentions, ",".join(stated & _UNITS.keys()))
    elif any(mention.text for mention in mentions):
        mentions = _by_their_texts(text, mentions, place, reading, habits)
    if not any(mention.text for mention in mentions):
        if not stated.intersection(UNITS):
            mentions = _by_word_edges(text, mentions, place, reading, habits)
        if not stated:
            _refuse_inclusive_ends(text, mentions, place, habits.ends)
    return [m if _quotes(text, m) else _mended(text, m, place, reading) for m in mentions]


def utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def utf16_offsets(text: str) -> Callable[[int], int]:
    astral = [found.start() for found in _ASTRAL.finditer(text)]
    return lambda offset: offset + bisect_left(astral, offset)


def _by_their_texts(
    text: str, mentions: Mentions, place: str, reading: Reading, habits: Habits
) -> Mentions:
    def repairs(shifts: bool) -> Iterator[tuple[str, str, Mentions]]:
        yield "", "", mentions
        for units in (*_LIKELY, "utf8", "crlf"):
            yield units, _described(units), _converted(text, mentions, units)
        if shifts:
            yield "", "count a byte-order mark, or from 1", _mapped(mentions, lambda at: at - 1)
            yield "", "have inclusive ends", _longer(mentions)

    for fits in (_quotes, _quotes_in_part):
        for units, description, moved in repairs(shifts=fits is _quotes):
            if all(fits(text, mention) for mention in moved):
                if description:
                    reading.notes.add(f"documents whose offsets {description}, converted", place)
                    habits.proven.add(units)
                return moved
    return mentions


def _by_word_edges(
    text: str, mentions: Mentions, place: str, reading: Reading, habits: Habits
) -> Mentions:
    if text.isascii() and "\r" not in text:
        return mentions
    others: dict[tuple[tuple[int, int], ...], tuple[int, str, Mentions]] = {}
    for units in (*_LIKELY, "utf8"):
        moved = _converted(text, mentions, units)
        if moved != mentions:
            others.setdefault(tuple(m[:2] for m in moved), (_misfits(text, moved), units, moved))
    own, rivals = _misfits(text, mentions), sorted(others.values(), key=lambda other: other[0])
    habits.refuted.update(units for misfits, units, _ in rivals if misfits > own)
    rivals = [rival for rival in rivals if rival[0] <= own]
    proven = [rival for rival in rivals if rival[1] in habits.proven]
    fitting = [rival for rival in rivals if own > 1 and not rival[0]]
    if proven or len(fitting) == 1:
        _, units, moved = (proven or fitting)[0]
        habits.proven.add(units)
        reading.notes.add(f"documents whose offsets {_described(units)}, converted", place)
        return moved
    for misfits, units, _ in rivals:
        is_doubt = misfits < own or not (habits.usually_code_points or units in habits.refuted)
        if is_doubt and units in _LIKELY:
            raise InputError(
                f"{place}: the offsets may count characters, or {_described(units)}, and the "
                f"words do not settle it. Say which: {flag('offsets', units)}, or codepoints."
            )
    return mentions


def _refuse_inclusive_ends(text: str, mentions: Mentions, place: str, ends: Counter[str]) -> None:
    """Only letters with case count: in Korean, say, a name rightly ends before its particle."""
    if ends["whole"] > _SETTLED:
        return
    for _, end, *_ in mentions:
        following = text[max(end, 0) : end + 1]
        if not following.isalnum():
            ends["whole"] += 1
        elif following.isdigit() or following.lower() != following.upper():
            ends["short"] += is_inside_word(text, end) and not is_inside_word(text, end + 1)
    if ends["short"] > max(2, 4 * ends["whole"]):
        raise InputError(
            f"{place}: the entities stop one character short of their words' ends, as inclusive "
            f"ends do. If they are such, pass {flag('offsets', 'inclusive')}; if not, exclusive."
        )


def _mended(text: str, mention: Mention, place: str, reading: Reading) -> Mention:
    place = mention.place or place
    # A selection that was dragged past the end. If the start is off too, it is something else.
    if mention.end == len(text) + 1 and not _misfits(text, [mention._replace(end=len(text))]):
        reading.notes.add("entities that end one character past the text, shortened", place)
        mention = mention._replace(end=len(text))
    if _quotes(text, mention):
        return mention
    start, end, label, quoted, *_ = mention
    if _quotes_in_part(text, mention):
        reading.notes.add("entities that quote only part of their words, kept by offsets", place)
        return mention
    entity = f"{place}: the {label} entity at [{start}, {end})"
    if 0 <= start < end <= len(text):
        raise InputError(
            f"{entity} covers {brief(text[start:end])}, but its text is {brief(quoted)}."
        )
    advice = f" If ends are inclusive, pass {flag('offsets', 'inclusive')}." * (start == end)
    raise InputError(
        f"{entity} is empty or lies outside the text of {len(text)} characters.{advice}"
    )


def _quotes(text: str, mention: Mention) -> bool:
    start, end, quoted = mention.start, mention.end, mention.text
    if not 0 <= start < end <= len(text):
        return False
    if not quoted or quoted == text[start:end]:
        return True
    # Tools write a line break inside an entity as a space, or as a backslash and an n.
    return text[start:end].split() in (quoted.split(), quoted.replace("\\n", " ").split())


def _quotes_in_part(text: str, mention: Mention) -> bool:
    """Label Studio widens a selection to whole words, and may keep the text that was dragged."""
    if _quotes(text, mention):
        return True
    if _misfits(text, [mention]):
        return False
    covered, quoted = (" ".join(x.split()) for x in (text[slice(*mention[:2])], mention.text))
    before, found, after = covered.partition(quoted or covered)
    return bool(found) and " " not in before + after and f"a{before[-1:]}{after[:1]}".isalnum()


def _misfits(text: str, mentions: Mentions) -> int:
    """How many edges are none of a word."""
    return sum(
        (text[start].isspace() or is_inside_word(text, start))
        + (text[end - 1].isspace() or is_inside_word(text, end))
        if 0 <= start < end <= len(text)
        else 2
        for start, end, *_ in mentions
    )


def _described(units: str) -> str:
    return " and ".join(_UNITS[unit][0] for unit in units.split(","))


def _converted(text: str, mentions: Mentions, units: str) -> Mentions:
    odd = sorted(
        (found.start(), surplus(found[0]))
        for _, characters, surplus in map(_UNITS.__getitem__, filter(None, units.split(",")))
        for found in characters.finditer(text)
    )
    if not odd:
        return mentions
    places, shifts = [], [0]  # Where the file has each such character, and the surplus after it.
    for place, surplus in odd:
        places.append(place + shifts[-1])
        shifts.append(shifts[-1] + surplus)
    return _mapped(mentions, lambda offset: offset - shifts[bisect_left(places, offset)])


def _longer(mentions: Mentions) -> Mentions:
    return [mention._replace(end=mention.end + 1) for mention in mentions]


def _mapped(mentions: Mentions, move: Callable[[int], int]) -> Mentions:
    moved = []
    for m in mentions:
        head, parse = map_offsets(move, m.head), map_offsets(move, m.parse)
        moved.append(m._replace(start=move(m.start), end=move(m.end), head=head, parse=parse))
    return moved
