"""How a model reads text. Offsets always point into the untouched text."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import regex

from nner_jax.core.document import Document, Entity, Span
from nner_jax.text.citations import citations, without_raised_numbers
from nner_jax.text.language import ENGLISH, language_of_all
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
ODD_SHARE = 0.05  # Of a label's or a script's entities. Fewer are slips, and so is a single one.
_MAY_HAVE_MARKUP = ("*", "_", "`", "~~", "](", "# ")


@dataclass(frozen=True)
class TextRules:
    """What a model skips, what it reads alike, and where its words and sentences end."""

    fold: bool = False  # Spellings that mean the same are read alike.
    skip_emoji: bool = False  # Emoji are read as spaces.
    skip_markup: bool = False  # So are Markdown's marks.
    letter_ends: bool = False  # A sentence may end in a lone letter, as "vitamin D." does.
    layout: bool = True  # Lines, cells and citations end sentences.
    whole_urls: bool = True  # No entity starts or ends inside a URL or an e-mail address.
    scripts: tuple[str, ...] = ()  # Those whose particles join names, so each letter is a word.
    language: str = ""  # Where it is not English: whose abbreviations and ordinals end no sentence.
    only_english: bool = False  # A document that is plainly in another language is not read.
    raised_citations: bool = False  # A raised number on a word, as in "monocytes⁴⁰", is skipped.

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "TextRules":
        """The rules for a model of these documents.

        It reads emoji, marks and parts of words only if a share of a label's entities needs them.
        """
        language = language_of_all(documents)
        return cls(
            fold=True,
            skip_emoji=not _are_usual(_with_emoji, documents),
            skip_markup=not _are_usual(_with_markup_at_an_edge, documents),
            letter_ends=True,
            whole_urls=not _are_usual(_cutting_a_url, documents),
            scripts=_cut_scripts(documents, slips=1),
            language="" if language == ENGLISH else language,
            raised_citations=not _are_usual(_with_raised_number, documents),
        )

    @classmethod
    def of_every_entity(cls, documents: Sequence[Document]) -> "TextRules":
        """The rules of a run without `Rules.text_by_share`, whose vocabulary follows from them."""
        return cls(
            fold=True,
            skip_emoji=not any(map(_with_emoji, documents)),
            skip_markup=not any(map(_with_markup_at_an_edge, documents)),
            letter_ends=True,
            whole_urls=not any(map(_cutting_a_url, documents)),
            scripts=_cut_scripts(documents, slips=0),
        )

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
    """The URLs, DOIs and e-mail addresses of a text."""
    if "://" in text or "www." in text or "@" in text or "10." in text:
        return [found.span() for found in _URL.finditer(text)]
    return []


def _cut_scripts(documents: Sequence[Document], slips: int) -> tuple[str, ...]:
    """The scripts in which many entities start or end inside a word."""
    entities: Counter[str] = Counter()
    cut: Counter[str] = Counter()
    for document in documents:
        text = document.text
        if text.isascii():
            continue
        for entity in document.entities:
            entities.update(set(map(caseless_script, entity.text)))
            cuts = [edge for edge in entity.span if is_inside_word(text, edge)]
            letters = "".join(text[edge - 1 : edge + 1] for edge in cuts)
            cut.update(set(map(caseless_script, letters)))
    often_cut = (script for script in cut if _is_habit(cut[script], entities[script], slips))
    return tuple(sorted(script for script in often_cut if script))


def _markup(text: str) -> list[Span]:
    if not any(mark in text for mark in _MAY_HAVE_MARKUP):
        return []
    matches = _MARKUP.finditer(text, overlapped=True)
    return [span for found in matches for span in found.spans("mark")]


def _are_usual(odd_in: Callable[[Document], list[Entity]], documents: Sequence[Document]) -> bool:
    """Whether the entities that `odd_in` finds are more than slips."""
    odd = Counter(entity.label for document in documents for entity in odd_in(document))
    totals = Counter(entity.label for document in documents for entity in document.entities)
    return any(_is_habit(odd[label], totals[label], slips=1) for label in odd)


def _is_habit(count: int, total: int, slips: int) -> bool:
    return count > max(slips, ODD_SHARE * total)


def _with_emoji(document: Document) -> list[Entity]:
    entities = (entity for entity in document.entities if not entity.text.isascii())
    return [entity for entity in entities if EMOJI.search(entity.text)]


def _cutting_a_url(document: Document) -> list[Entity]:
    inside = {offset for start, end in urls(document.text) for offset in range(start + 1, end)}
    return [entity for entity in document.entities if not inside.isdisjoint(entity.span)]


def _with_markup_at_an_edge(document: Document) -> list[Entity]:
    marks = {offset for span in _markup(document.text) for offset in range(*span)}
    return [
        entity for entity in document.entities if entity.start in marks or entity.end - 1 in marks
    ]


def _with_raised_number(document: Document) -> list[Entity]:
    entities = document.entities
    return [entity for entity in entities if without_raised_numbers(entity.text) != entity.text]
