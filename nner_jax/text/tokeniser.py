"""The one tokeniser, for training data and raw text alike. It never sees gold entities.

A word is a run of letters and digits, or any other visible mark alone. In scripts that are written
without spaces, each character is a word.
"""

import re
from collections.abc import Sequence
from itertools import accumulate

import regex

from nner_jax.document import Span

_UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\p{Yi}"
)
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
_JOINER = r"[\u00ad\u200c\u200d\u2060]"
_INVISIBLE = r"[\s\p{Cc}\p{Cf}]"
_WORD = regex.compile(
    rf"({_LETTER}(?:{_LETTER}|\p{{M}}|{_JOINER}+(?={_LETTER}))*+|(?!{_INVISIBLE})\X)", regex.V1
)
# The same rule for ASCII, several times faster.
_ASCII_WORD = re.compile(r"([A-Za-z0-9]+|[!-~])")
_IN_WORD = regex.compile(rf"{_LETTER}(?:{_LETTER}|\p{{M}})", regex.V1)


def split_words(
    text: str, tokens: Sequence[Span] | None = None
) -> tuple[list[str], list[int], list[int]]:
    """The words of `text`, their starts and their ends. No word crosses an edge of `tokens`."""
    parts = (_ASCII_WORD if text.isascii() else _WORD).split(text)
    offsets = list(accumulate(map(len, parts)))
    words, starts, ends = parts[1::2], offsets[:-1:2], offsets[1::2]
    if tokens is None:
        return words, starts, ends
    cuts = {edge for token in tokens for edge in token}.difference(starts, ends)
    if cuts:
        inside = [
            at for span in zip(starts, ends, strict=True) for at in range(*span) if at in cuts
        ]
        starts, ends = sorted(starts + inside), sorted(ends + inside)
        words = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    return words, starts, ends


def count_words(text: str) -> int:
    return len(split_words(text)[0])


def is_inside_word(text: str, offset: int) -> bool:
    return (
        offset > 0
        and text[offset - 1 : offset].isalnum()
        and bool(_IN_WORD.match(text, offset - 1))
    )
