"""How a model reads text. Offsets always point into the untouched text."""

import functools
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from nner_jax.document import Document, Span
from nner_jax.text.layout import citations
from nner_jax.text.tokeniser import caseless_script, is_inside_word

EMOJI = regex.compile(r"\p{Emoji_Presentation}|\p{Extended_Pictographic}\ufe0f")
# Markdown's emphasis and code, its links, and its headings. The group "mark" has what is no text.
_MARKUP = regex.compile(
    r"(?<![\w*`~])(?P<mark>(?P<same>\*{1,3}|_{1,3}|`|~~))(?=[^\s*_`~])[^\n]{0,300}?[^\s*_`~]"
    r"(?P<mark>(?P=same))(?![\w*`~])"
    r"|(?P<mark>\[)[^][\n]{1,300}(?P<mark>\]\((?:https?:|[./#])[^\s()]{0,2000}\))"
    r"|(?m:^)(?P<mark>#{1,6}) "
)
_QUOTED = regex.compile(r"(?m)^>[> ]*")  # As e-mails mark each line.
_URL = regex.compile(
    r"(?:\b[a-z]{2,9}://|\bwww\.|\b10\.\d{4,9}/)[!#-;=?-~]{0,2000}[A-Za-z0-9/#=]"
    r"|\b[A-Za-z0-9][A-Za-z0-9._+-]{0,63}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{2,63}){1,5}"
)
CUT_SHARE = 0.05  # Fewer are slips.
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
    """The defaults are those of a model that does not say."""

    fold: bool = False  # Spellings that mean the same are read alike.
    skip_emoji: bool = False  # Emoji are read as spaces.
    skip_markup: bool = False  # So are Markdown's marks.
    letter_ends: bool = False  # A sentence may end in a lone letter, as "vitamin D." does.
    layout: bool = True  # Lines, cells and citations end sentences. Off only to resume old runs.
    whole_urls: bool = True  # No entity starts or ends inside a URL or an e-mail address.
    scripts: tuple[str, ...] = ()  # Those whose particles join names, so each letter is a word.

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "TextRules":
        """A model reads emoji, marks and parts of words only if its entities need them."""
        names = (entity.text for document in documents for entity in document.entities)
        has_emoji = any(not name.isascii() and EMOJI.search(name) for name in names)
        skips = not has_emoji, not any(map(_has_markup_at_an_edge, documents))
        whole_urls = not any(map(_cuts_a_url, documents))
        return cls(True, *skips, True, whole_urls=whole_urls, scripts=_cut_scripts(documents))

    def skipped(self, text: str, is_raw: bool = True) -> list[Span]:
        """The stretches of `text` that the model does not see."""
        spans = _markup(text) if self.skip_markup else []
        if self.skip_emoji and not text.isascii():
            spans += [found.span() for found in EMOJI.finditer(text)]
        if self.layout and is_raw:
            spans += citations(text)
            if "\n>" in text:
                spans += [found.span() for found in _QUOTED.finditer(text)]
        return spans


def urls(text: str) -> list[Span]:
    if "://" in text or "www." in text or "@" in text or "10." in text:
        return [found.span() for found in _URL.finditer(text)]
    return []


def _cuts_a_url(document: Document) -> bool:
    inside = {at for start, end in urls(document.text) for at in range(start + 1, end)}
    return any(entity.start in inside or entity.end in inside for entity in document.entities)


def _cut_scripts(documents: Sequence[Document]) -> tuple[str, ...]:
    """The scripts in which many entities start or end inside a word."""
    entities, cut = Counter[str](), Counter[str]()
    for document in (each for each in documents if not each.text.isascii()):
        text = document.text
        for entity in document.entities:
            entities.update({caseless_script(letter) for letter in entity.text})
            edges = (at for at in (entity.start, entity.end) if is_inside_word(text, at))
            cut.update({caseless_script(x) for at in edges for x in text[at - 1 : at + 1]})
    return tuple(sorted(x for x in cut if x and cut[x] > CUT_SHARE * entities[x]))


def _markup(text: str) -> list[Span]:
    if not any(map(text.__contains__, _MAY_HAVE_MARKUP)):
        return []
    return [x for found in _MARKUP.finditer(text, overlapped=True) for x in found.spans("mark")]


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
