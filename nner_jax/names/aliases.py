"""The names that a text itself equates: "Orin Systems (OSL)", "Ann Lee, also known as Nan"."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from nner_jax.core.document import Entity
from nner_jax.core.nesting import outermost
from nner_jax.names.parts import kind_of, parts_of

LONGEST_GAP = 120  # Characters between the two.
_QUOTE = r"""[\s"“”'‘’]*"""
_ALSO_CALLED = re.compile(
    rf"{_QUOTE}(?:\([^()]*\)\s*)?[,(;]?\s*"
    r"(?:(?:also|better|best|commonly|formerly|now|often|or|originally|popularly|previously"
    r"|professionally|simply|sometimes) )*"
    r"(?:(?:known|referred to|abbreviated|shortened) (?:\w+ly )?"
    r"(?:as|to|by (?:his|her|the) \w+ name)"
    r"|abbreviated|a\.?k\.?a\.?|alias|born|called|formerly|née|nicknamed)"
    rf"(?: simply| the)*{_QUOTE}"
)
_IN_ANOTHER_LANGUAGE = re.compile(rf"{_QUOTE}\(\s*(?:[A-Z]\w+ )?[A-Z]\w+ ?:{_QUOTE}")
_OPENING = re.compile(rf"{_QUOTE}\({_QUOTE}(?:the )?{_QUOTE}")
_CLOSING = re.compile(rf"{_QUOTE}[),;]")


def aliases(text: str, entities: Sequence[Entity]) -> Iterator[tuple[Entity, Entity]]:
    """Pairs of neighbours among entities of one label."""
    for first, second in pairwise(outermost(entities)):
        gap = text[first.end : second.start]
        if len(gap) > LONGEST_GAP:
            continue
        is_in_brackets = _OPENING.fullmatch(gap) and _CLOSING.match(text, second.end)
        is_short_form = is_in_brackets and (
            _abbreviates(second, first) or _abbreviates(first, second)
        )
        if is_short_form or (kind_of(first.label) != "other" and _says_so(gap)):
            yield first, second


def _says_so(gap: str) -> bool:
    return bool(_ALSO_CALLED.fullmatch(gap) or _IN_ANOTHER_LANGUAGE.fullmatch(gap))


def _abbreviates(short: Entity, long: Entity) -> bool:
    """Its letters stand in the other, in any order, which "Orin Systems (NYSE)" fails."""
    parts = parts_of(short.text, "other")
    letters = "".join(parts.words)
    starts = {word[0] for word in parts_of(long.text, "other").words}
    is_shorter = 2 * len(letters) < len(long.text)
    return (
        parts.is_acronym
        and is_shorter
        and letters[0] in starts
        and set(letters) <= set(long.text.lower())
    )
