"""How a model reads text. Offsets always point into the untouched text."""

import functools
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from nner_jax.document import Document, Span

EMOJI = regex.compile(r"\p{Emoji_Presentation}|\p{Extended_Pictographic}\ufe0f")
# Markdown's emphasis and code, its links, and its headings. The group "mark" has what is no text.
_MARKUP = regex.compile(
    r"(?<![\w*`~])(?P<mark>(?P<same>\*{1,3}|_{1,3}|`|~~))(?=[^\s*_`~])[^\n]{0,300}?[^\s*_`~]"
    r"(?P<mark>(?P=same))(?![\w*`~])"
    r"|(?P<mark>\[)[^][\n]{1,300}(?P<mark>\]\((?:https?:|[./#])[^\s()]{0,2000}\))"
    r"|(?m:^)(?P<mark>#{1,6}) "
)
_MAY_HAVE_MARKUP = ("*", "_", "`", "~~", "](", "# ")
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
    skip_markup: bool = False  # So are Markdown's marks.
    letter_ends: bool = False  # A sentence may end in a lone letter, as "vitamin D." does.

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "TextRules":
        """Emoji and marks are words only for a model whose entities need them."""
        names = (entity.text for document in documents for entity in document.entities)
        has_emoji = any(not name.isascii() and EMOJI.search(name) for name in names)
        return cls(True, not has_emoji, not any(map(_has_markup_at_an_edge, documents)), True)

    def skipped(self, text: str) -> list[Span]:
        """The stretches of `text` that the model does not see."""
        spans = _markup(text) if self.skip_markup else []
        if self.skip_emoji and not text.isascii():
            spans += [found.span() for found in EMOJI.finditer(text)]
        return spans


def _markup(text: str) -> list[Span]:
    if not any(map(text.__contains__, _MAY_HAVE_MARKUP)):
        return []
    return [
        span for found in _MARKUP.finditer(text, overlapped=True) for span in found.spans("mark")
    ]


def _has_markup_at_an_edge(document: Document) -> bool:
    marks = {offset for span in _markup(document.text) for offset in range(*span)}
    return any(e.start in marks or e.end - 1 in marks for e in document.entities)


@functools.lru_cache(1 << 16)
def fold(word: str) -> str:
    """Compatibility forms, dashes and quotes as their plain twins, and "κB" as "kappaB"."""
    plain = unicodedata.normalize("NFKC", word).translate(_MARKS).strip() or word
    return _GREEK.sub(_name, plain) if _HAS_SYMBOL.search(plain) else plain


def _name(letter: regex.Match[str]) -> str:
    name = unicodedata.name(letter[0]).split()[-1].replace("LAMDA", "LAMBDA")
    return name.title() if letter[0].isupper() else name.lower()
