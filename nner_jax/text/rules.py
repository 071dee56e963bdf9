"""How a model reads text. Offsets always point into the untouched text."""

import functools
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import regex

from nner_jax.document import Document

EMOJI = regex.compile(r"\p{Emoji_Presentation}|\p{Extended_Pictographic}\ufe0f")
_MARKS = str.maketrans(
    dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("‘’‚‛′", "'")
    | dict.fromkeys("“”„‟", '"')
    | dict.fromkeys("\u00ad\u2060")
)
_GREEK = regex.compile(r"[α-ρσ-ωΑ-ΡΣ-Ω]")
# A Greek letter as a symbol: alone, or in a word with Latin letters or digits. Not the articles.
_HAS_SYMBOL = regex.compile(r"^[^οηΟΗ]$|[A-Za-z0-9]")


@dataclass(frozen=True)
class TextRules:
    """All are off in models of format version 1."""

    fold: bool = False  # Spellings that mean the same are read alike.
    skip_emoji: bool = False  # Emoji are read as spaces.
    letter_ends: bool = False  # A sentence may end in a lone letter, as "vitamin D." does.

    @classmethod
    def of(cls, documents: Iterable[Document]) -> "TextRules":
        """Emoji are words only for a model whose entities have some."""
        names = (entity.text for document in documents for entity in document.entities)
        return cls(True, not any(not x.isascii() and EMOJI.search(x) for x in names), True)


@functools.lru_cache(1 << 16)
def fold(word: str) -> str:
    """Compatibility forms, dashes and quotes as their plain twins, and "κB" as "kappaB"."""
    plain = unicodedata.normalize("NFKC", word).translate(_MARKS).strip() or word
    return _GREEK.sub(_name, plain) if _HAS_SYMBOL.search(plain) else plain


def _name(letter: regex.Match[str]) -> str:
    name = unicodedata.name(letter[0]).split()[-1].replace("LAMDA", "LAMBDA")
    return name.title() if letter[0].isupper() else name.lower()
