"""Whether a name is a shorter way to say another: "Obama", "B. Obama", "Orin", "UN"."""

from nner_jax.names.parts import LINKING_WORDS, Kind, Parts, initials

LEAST_NICKNAME = 3  # Letters, as "Ben" has of "Benjamin".
# Words that only say what sort of organisation it is.
_SORTS = frozenset(
    """academy agency airlines association bank band board capital club college committee
    communications council entertainment fc football foundation games group holdings industries
    institute international media motor motors music network partners party pictures press records
    school services society solutions studios systems team technologies technology
    university""".split()
)


def stands_for(short: Parts, long: Parts, kind: Kind) -> bool:
    if short.is_acronym and "".join(short.words) in initials(long.words):
        return True
    if kind == "person":
        return _is_same_person(short, long)
    return kind == "organisation" and _is_same_organisation(short, long)


def clues_of_long(parts: Parts, kind: Kind) -> set[str]:
    """Any name that stands for it has one of these as its `clue_of_short`."""
    words = set() if kind == "other" else set(parts.words)
    return words | initials(parts.words)


def clue_of_short(parts: Parts, kind: Kind) -> str:
    if parts.is_acronym:
        return "".join(parts.words)
    return parts.words[-1] if kind == "person" else parts.words[0]


def _is_same_person(short: Parts, long: Parts) -> bool:
    has_own_generation = short.generation not in ("", long.generation)
    if has_own_generation and (long.generation or short.generation in ("jr", "sr")):
        return False
    if len(short.words) == 1:
        return len(short.words[0]) > 1 and short.words[0] in long.words
    if short.words == long.words:
        return long.generation not in ("jr", "sr")
    rest = iter(long.words)  # Each search goes on where the last one ended.
    if not all(any(_is_same_word(word, other) for other in rest) for word in short.words):
        return False
    return short.words[-1] in long.words


def _is_same_word(word: str, other: str) -> bool:
    """The same, its initial, or its short form."""
    if len(word) == 1 or len(other) == 1:
        return word[0] == other[0]
    return word == other or (len(word) >= LEAST_NICKNAME and other.startswith(word))


def _is_same_organisation(short: Parts, long: Parts) -> bool:
    count = len(short.words)
    if count >= len(long.words) or _SORTS.issuperset(short.words):
        return False
    if short.words == long.words[:count]:
        rest = long.words[count:]
        # "BBC Two" is a part of the BBC, and "Orin Bank Europe" one of Orin Bank.
        is_whole_name = short.is_acronym or not _SORTS.isdisjoint(short.words)
        return _SORTS.issuperset(rest) or rest[0] == "of" or not is_whole_name
    if short.words != long.words[-count:]:
        return False
    before = long.words[:-count]
    is_team = count == 1 and short.words[0].endswith("s") and before[-1] not in LINKING_WORDS
    return is_team or _SORTS.union(LINKING_WORDS).issuperset(before)
