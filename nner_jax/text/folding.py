"""Spellings that mean the same, as one."""

import functools
import unicodedata

import regex

_MARKS = str.maketrans(
    dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("‘’‚‛′", "'")
    | dict.fromkeys("“”„‟", '"')
    | dict.fromkeys("\u00ad\u2060")
)
_GREEK = regex.compile(r"[α-ρσ-ωΑ-ΡΣ-Ω]")
# A Greek letter as a symbol: alone, or in a word with Latin letters or digits. Not the articles.
_HAS_SYMBOL = regex.compile(r"^[^οηΟΗ]$|[A-Za-z0-9]")


@functools.lru_cache(1 << 16)
def fold(word: str) -> str:
    """Compatibility forms, dashes and quotes as their plain twins, and "κB" as "kappaB"."""
    plain = unicodedata.normalize("NFKC", word).translate(_MARKS).strip() or word
    return _GREEK.sub(_spelled_out, plain) if _HAS_SYMBOL.search(plain) else plain


def _spelled_out(letter: regex.Match[str]) -> str:
    name = unicodedata.name(letter[0]).split()[-1].replace("LAMDA", "LAMBDA")
    return name.title() if letter[0].isupper() else name.lower()
