"""The one tokeniser, for training data and raw text alike. It never sees gold entities.

A word is a run of letters and digits, or any other visible mark alone. In scripts that are written
without spaces, each character is a word, and so it is in those that a model names.
"""

import functools
import re
import unicodedata
from collections.abc import Sequence
from itertools import accumulate

import regex

from nner_jax.core.document import Span

UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\p{Yi}"
)
_JOINER = r"[\u00ad\u200c\u200d\u2060]"
_INVISIBLE = r"[\s\p{Cc}\p{Cf}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]"
# The same rule for Latin letters and their marks, several times faster.
_LATIN = re.compile(r"[\0-\x7f\xa0-\xac\xae-\u017f\u2010-\u2027]*")
_LATIN_WORD = re.compile(r"([A-Za-z0-9ª²³µ¹º¼-¾À-ÖØ-öø-ſ]+|[!-~¡-\u2027])")
_IN_WORD = regex.compile(rf"{_LETTER}(?:{_LETTER}|\p{{M}})", regex.V1)


def split_words(
    text: str, tokens: Sequence[Span] | None = None, scripts: tuple[str, ...] = ()
) -> tuple[list[str], list[int], list[int]]:
    """The words of `text`, their starts and their ends. No word crosses an edge of `tokens`."""
    is_latin = text.isascii() or _LATIN.fullmatch(text)
    pattern = _LATIN_WORD if is_latin else _word(scripts)
    parts = pattern.split(text)  # Gaps and words, in turn.
    offsets = list(accumulate(map(len, parts)))
    words = parts[1::2]
    starts = offsets[:-1:2]
    ends = offsets[1::2]
    if tokens is None:
        return words, starts, ends
    cuts = {edge for token in tokens for edge in token}.difference(starts, ends)
    if cuts:
        inside = [offset for word in map(range, starts, ends) for offset in word if offset in cuts]
        starts = sorted(starts + inside)
        ends = sorted(ends + inside)
        words = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    return words, starts, ends


@functools.cache
def _word(scripts: tuple[str, ...]) -> regex.Pattern[str]:
    split = "".join(rf"\p{{{script}}}" for script in scripts)
    letter = rf"[{_LETTER}--[[{split}]&&\p{{L}}]]" if scripts else _LETTER
    return regex.compile(
        rf"({letter}(?:{letter}|\p{{M}}|{_JOINER}+(?={letter}))*+|(?!{_INVISIBLE})\X)", regex.V1
    )


@functools.lru_cache(1 << 12)
def caseless_script(letter: str) -> str:
    """The script of a letter that has no case, as "Hangul"; or "" for any other character."""
    script = unicodedata.name(letter, "?").split()[0].title()
    try:
        return script if regex.fullmatch(rf"(?=\p{{Lo}})\p{{Script={script}}}", letter) else ""
    except regex.error:
        return ""


def count_words(text: str) -> int:
    return len(split_words(text)[0])


def is_inside_word(text: str, offset: int) -> bool:
    follows_letter = offset > 0 and text[offset - 1 : offset].isalnum()
    return follows_letter and bool(_IN_WORD.match(text, offset - 1))
