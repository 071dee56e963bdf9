"""Sentence splitting by rule. In doubt it does not split, since a wrong cut can lose an entity."""

import re
from bisect import bisect_left
from collections.abc import Sequence

import regex

from nner_jax.core.document import Document
from nner_jax.text.citations import without_citations
from nner_jax.text.layout import OPENERS, layout_breaks
from nner_jax.text.other_languages import is_abbreviation_or_ordinal
from nner_jax.text.rules import TextRules

_ABBREVIATIONS = frozenset(
    """adm al approx apr aug ave bros ca capt cf ch cmdr col dec dept dr drs eq eqs feb fig figs fr
    ft gen gov hon jan jul jun lt maj mar messrs mlle mme mr mrs ms mt no nos nov oct pp pres prof
    ref refs rep rev sec sen sep sept sgt sp spp st subsp tab univ var viz vol vols vs""".split()
)
# These, like initials, often end a sentence too: the next word decides.
_FINAL_ABBREVIATIONS = frozenset("co corp esq etc inc jr ltd sr".split())
# Russian ones, which stand before a name or a number. That for a year may end a sentence.
_CYRILLIC = regex.compile(
    r"(?r)(?:(?<!\d\s?)\b(?:г|гг|в|с|д|п|р|о|т)|\b(?:[аА]кад|[гГ]ен|гор|дер|доц|им|кв|корп|наб|напр"
    r"|обл|оз|пер|[пП]л|пос|пр|просп|[пП]роф|[рР]ис|[сС]в|[сС]м|ст|стр|табл|тов|[уУ]л|т\. ?[екн]))$"
)

_CLOSERS = r"""["'\p{Pe}\p{Pf}]{0,4}"""
_BREAK = regex.compile(
    rf"(?P<stop>[.!?…؟।]){_CLOSERS}\s+"
    rf"|[。！？]++{_CLOSERS}\s*"
    r"|(?:\n[^\S\n]*+\n|\r\r|[\f\u2029])\s*"
)
_BLANK_LINE = regex.compile(r"\n[^\S\n]*+\n|\r\r|[\f\u2029]")
_LAST_WORD = regex.compile(r"(?r)[\p{L}\p{N}.]*")
_LONG_WORD = re.compile("[A-Za-z]{7}")  # Longer than any abbreviation, and quick to see.
_NEXT_WORD = regex.compile(r"""["'\p{Ps}\p{Pi}]{0,4}(\p{L}{0,20})""")
_INITIALS = regex.compile(r"\p{L}|(?:\p{L}{1,2}\.)+\p{L}")
# Words that a lone letter completes: "kinase C", "cyclin A", "hepatitis B", "group A".
_LETTERED = regex.compile(
    r"(?r)\b(?:\p{Ll}{3,}(?:ase|in|itis)|appendix|class|factor|grade|group|kappa|type) \p{Lu}$"
)
_NEAR = 1000  # Characters.


def sentence_breaks(
    document: Document,
    word_starts: Sequence[int],
    keep_entities_whole: bool,
    rules: TextRules = TextRules(letter_ends=True),
) -> set[int]:
    """The indices of the words before which a sentence ends: as given, or else by rule."""
    if document.sentences is None:
        offsets = sentence_starts(document.text, rules)
    else:
        offsets = [edge for sentence in document.sentences for edge in sentence]
    breaks = {bisect_left(word_starts, offset) for offset in offsets}
    if keep_entities_whole:
        for entity in document.entities:
            first = bisect_left(word_starts, entity.start)
            stop = bisect_left(word_starts, entity.end)
            breaks.difference_update(range(first + 1, stop))
    return breaks


def starts_in(document: Document) -> list[int]:
    """The offsets at which a document's sentences begin: as given, or else by rule."""
    if document.sentences:
        return [start for start, _ in document.sentences]
    return sentence_starts(document.text)


def sentence_starts(text: str, rules: TextRules = TextRules(letter_ends=True)) -> list[int]:
    """The offsets at which the second and each later sentence begin."""
    starts: set[int] = set()
    if rules.layout:
        starts.update(layout_breaks(text))
        text = without_citations(text)
    for found in _BREAK.finditer(text):
        if found.end() < len(text) and _ends_sentence(text, found, rules):
            starts.add(found.end())
    return sorted(start for start in starts if 0 < start < len(text))


def _ends_sentence(text: str, found: regex.Match[str], rules: TextRules) -> bool:
    if not found["stop"] or _BLANK_LINE.search(found[0]):
        return True
    following = _NEXT_WORD.findall(text, found.end(), found.end() + 24)[0]
    if following.islower() or text[found.end()] in ",;:.!?)]":
        return False
    if found["stop"] != "." or _LONG_WORD.match(text, max(0, found.start() - 7), found.start()):
        return True
    previous = _LAST_WORD.findall(text, max(0, found.start() - 20), found.start())[0]
    if previous.lower() in _ABBREVIATIONS and not previous.isupper():
        return following in OPENERS and previous.lower() in ("no", "al")
    if rules.language and is_abbreviation_or_ordinal(previous, rules.language):
        return False
    if rules.layout and _CYRILLIC.search(text[max(0, found.start() - 9) : found.start()]):
        return False
    if rules.layout and previous in ("г", "гг"):
        return following.istitle()
    is_letter = rules.letter_ends and len(previous) == 1
    if is_letter and following and _is_no_initial(text, found, following):
        return True
    if previous.lower() in _FINAL_ABBREVIATIONS or _INITIALS.fullmatch(previous):
        return following in OPENERS
    return True


def _is_no_initial(text: str, found: regex.Match[str], following: str) -> bool:
    """For a lone letter and a full stop: it completes a term, or what follows is no surname."""
    start, end = found.span()
    if len(following) == 1 and text[end + 1 : end + 2] == ".":
        return False
    if _LETTERED.search(text[max(0, start - 40) : start]):
        return True
    is_after_lower_case = text[max(0, start - 3) : max(0, start - 1)].rstrip().islower()
    near = text[max(0, end - _NEAR) : end + _NEAR]
    return is_after_lower_case and f" {following.lower()} " in near
