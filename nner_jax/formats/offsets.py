"""Works out what a file's character offsets count.

Browser tools count UTF-16 units, and a text that was saved again may have gained or lost the
carriage returns that its offsets count. Entities' own texts decide, then the edges of words, and
where neither can, the user.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from nner_jax.core.document import Span, map_offsets
from nner_jax.core.errors import InputError, brief
from nner_jax.formats.reading import MAX_NESTING, UNITS, Reading, flag, too_deep
from nner_jax.formats.units import ODD_UNITS, described, to_code_points
from nner_jax.text.tokeniser import is_inside_word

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
    canonical: Any = None
    link_score: Any = None


Mentions = Sequence[Mention]


class Habits:
    """What the earlier documents of a file have shown of its offsets."""

    def __init__(self, usually_code_points: bool = True) -> None:
        self.usually_code_points = usually_code_points
        self.proven: set[str] = set()
        self.refuted: set[str] = set()
        self.whole_ends = 0  # Entities that end with their words.
        self.short_ends = 0  # Those that stop one character before.


class _Rival(NamedTuple):
    """Mentions as they would be if they counted other units."""

    units: str
    mentions: Mentions
    misfits: int


def in_code_points(
    text: str, mentions: Mentions, place: str, reading: Reading, habits: Habits
) -> Mentions:
    """The mentions with half-open offsets that lie in `text` and agree with their own texts."""
    if not mentions:
        return mentions
    covered = sum(mention.end - mention.start for mention in mentions)
    if covered > MAX_NESTING * len(text) and all(_lies_in(text, mention) for mention in mentions):
        raise too_deep(place)
    stated = reading.conventions
    if not stated and all(_quotes_exactly(text, mention) for mention in mentions):
        return mentions
    if "inclusive" in stated:
        mentions = _longer(mentions)
    has_texts = any(mention.text for mention in mentions)
    if stated.intersection(UNITS):
        mentions = _converted(text, mentions, ",".join(stated & ODD_UNITS.keys()))
    elif has_texts:
        mentions = _by_their_texts(text, mentions, place, reading, habits)
    else:
        mentions = _by_word_edges(text, mentions, place, reading, habits)
    if not (has_texts or stated):
        _refuse_inclusive_ends(text, mentions, place, habits)
    return [
        mention if _quotes(text, mention) else _mended(text, mention, place, reading)
        for mention in mentions
    ]


def inclusive_hint(start: int, end: int) -> str:
    """What an error adds for an empty span."""
    return f" If ends are inclusive, pass {flag('offsets', 'inclusive')}." if start == end else ""


def _by_their_texts(
    text: str, mentions: Mentions, place: str, reading: Reading, habits: Habits
) -> Mentions:
    """The first way of counting under which each mention covers what it quotes."""

    def repairs(with_shifts: bool) -> Iterator[tuple[str, str, Mentions]]:
        yield "", "", mentions
        for units in (*_LIKELY, "utf8", "crlf"):
            yield units, described(units), _converted(text, mentions, units)
        if with_shifts:
            earlier = _mapped(mentions, lambda offset: offset - 1)
            yield "", "count a byte-order mark, or from 1", earlier
            yield "", "have inclusive ends", _longer(mentions)

    for fits in (_quotes, _quotes_in_part):
        for units, description, moved in repairs(with_shifts=fits is _quotes):
            if all(fits(text, mention) for mention in moved):
                if description:
                    reading.notes.add(f"documents whose offsets {description}, converted", place)
                    habits.proven.add(units)
                return moved
    return mentions


def _by_word_edges(
    text: str, mentions: Mentions, place: str, reading: Reading, habits: Habits
) -> Mentions:
    """The way of counting under which mentions that quote nothing start and end with words."""
    if text.isascii() and "\r" not in text:
        return mentions
    misfits = _misfits(text, mentions)
    rivals = []
    for rival in _rivals(text, mentions):
        if rival.misfits > misfits:
            habits.refuted.add(rival.units)
        else:
            rivals.append(rival)
    proven = [rival for rival in rivals if rival.units in habits.proven]
    fitting = [rival for rival in rivals if misfits > 1 and not rival.misfits]
    if proven or len(fitting) == 1:
        winner = (proven or fitting)[0]
        habits.proven.add(winner.units)
        reading.notes.add(f"documents whose offsets {described(winner.units)}, converted", place)
        return winner.mentions
    for rival in rivals:
        is_unlikely = habits.usually_code_points or rival.units in habits.refuted
        if rival.units in _LIKELY and (rival.misfits < misfits or not is_unlikely):
            raise InputError(
                f"{place}: the offsets may count characters, or {described(rival.units)}, and the "
                f"words do not settle it. Say which: {flag('offsets', rival.units)}, or codepoints."
            )
    return mentions


def _rivals(text: str, mentions: Mentions) -> list[_Rival]:
    """Each other result that some unit gives, the best fit first."""
    by_spans: dict[tuple[Span, ...], _Rival] = {}
    for units in (*_LIKELY, "utf8"):
        moved = _converted(text, mentions, units)
        if moved != mentions:
            spans = tuple((mention.start, mention.end) for mention in moved)
            by_spans.setdefault(spans, _Rival(units, moved, _misfits(text, moved)))
    return sorted(by_spans.values(), key=lambda rival: rival.misfits)


def _refuse_inclusive_ends(text: str, mentions: Mentions, place: str, habits: Habits) -> None:
    """Only letters with case count: in Korean, say, a name rightly ends before its particle."""
    if habits.whole_ends > _SETTLED:
        return
    for mention in mentions:
        end = mention.end
        following = text[max(end, 0) : end + 1]
        is_cased_or_digit = following.isdigit() or following.lower() != following.upper()
        if not following.isalnum():
            habits.whole_ends += 1
        elif is_cased_or_digit and is_inside_word(text, end) and not is_inside_word(text, end + 1):
            habits.short_ends += 1
    if habits.short_ends > max(2, 4 * habits.whole_ends):
        raise InputError(
            f"{place}: the entities stop one character short of their words' ends, as inclusive "
            f"ends do. If they are such, pass {flag('offsets', 'inclusive')}; if not, exclusive."
        )


def _lies_in(text: str, mention: Mention) -> bool:
    return bool(0 <= mention.start < mention.end <= len(text))


def _quotes_exactly(text: str, mention: Mention) -> bool:
    return _lies_in(text, mention) and mention.text == text[mention.start : mention.end]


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
    advice = inclusive_hint(start, end)
    raise InputError(
        f"{entity} is empty or lies outside the text of {len(text)} characters.{advice}"
    )


def _quotes(text: str, mention: Mention) -> bool:
    """Whether it lies in the text, and covers its own text if it has one."""
    if not _lies_in(text, mention):
        return False
    covered = text[mention.start : mention.end]
    quoted = mention.text
    if not quoted or quoted == covered:
        return True
    # Tools write a line break inside an entity as a space, or as a backslash and an n.
    return covered.split() in (quoted.split(), quoted.replace("\\n", " ").split())


def _quotes_in_part(text: str, mention: Mention) -> bool:
    """Label Studio widens a selection to whole words, and may keep the text that was dragged."""
    if _quotes(text, mention):
        return True
    if _misfits(text, [mention]):
        return False
    covered = " ".join(text[mention.start : mention.end].split())
    quoted = " ".join(mention.text.split())
    before, found, after = covered.partition(quoted or covered)
    neighbours = before[-1:] + after[:1]
    return bool(found) and " " not in before + after and all(map(str.isalnum, neighbours))


def _misfits(text: str, mentions: Mentions) -> int:
    """How many edges are none of a word."""
    count = 0
    for mention in mentions:
        if not _lies_in(text, mention):
            count += 2
            continue
        if text[mention.start].isspace() or is_inside_word(text, mention.start):
            count += 1
        if text[mention.end - 1].isspace() or is_inside_word(text, mention.end):
            count += 1
    return count


def _converted(text: str, mentions: Mentions, units: str) -> Mentions:
    move = to_code_points(text, units)
    return _mapped(mentions, move) if move else mentions


def _longer(mentions: Mentions) -> Mentions:
    return [mention._replace(end=mention.end + 1) for mention in mentions]


def _mapped(mentions: Mentions, move: Callable[[int], int]) -> Mentions:
    return [
        mention._replace(
            start=move(mention.start),
            end=move(mention.end),
            head=map_offsets(move, mention.head),
            parse=map_offsets(move, mention.parse),
        )
        for mention in mentions
    ]
