"""Finds the citations in "was shown.12 The", in "was shown.[3, 4]" and in "monocytes⁴⁰"."""

import re
from collections.abc import Iterator

import regex

from nner_jax.core.document import Span
from nner_jax.text.layout import OPENERS

_NUMBERS = r"\d{1,3}(?:[,–-] ?\d{1,3}){0,20}"
_AFTER_STOP = re.compile(
    r"[.!?]['\"”’)]?(?P<mark>"
    rf"(?P<sure>(?: ?\[{_NUMBERS}\][,–-]?){{1,20}}| ?[¹²³⁰⁴-⁹][¹²³⁰⁴-⁹,˒⁻–-]{{0,40}})"
    r"|\d{1,3}(?:[,–-]\d{1,3}){0,20}"
    r")(?=\s+(?P<next>\S{1,20})|\s*$)"
)
_RAISED_DIGIT = re.compile("[¹²³⁰⁴-⁹]")
# Not a charge ("Ca²⁺"), an isotope ("¹⁸F"), a power ("10⁵", "km²") or a residue ("Ser⁴⁷³").
_ON_A_WORD = regex.compile(
    r"(?=[¹²³⁰⁴-⁹])(?<=\p{L}[\p{L}\d]{2}|\p{L}-?\d{1,3}|[\p{L}\d]\))"
    r"(?<!\b(?:Ala|Arg|As[np]|Cys|Gl[nuy]|His|Ile|Leu|Lys|Met|Phe|Pro|Ser|Thr|Trp|Tyr|Val))"
    r"(?>[¹²³⁰⁴-⁹]{1,3}(?:[,˒⁻–-][¹²³⁰⁴-⁹]{1,3}){0,20})(?![⁺⁻\p{L}\p{N}])"
)
_TERM = regex.compile(r"(?r)\S{0,30}")
_PLAIN_END = regex.compile(r"(?:\p{Ll}{3}|[)\]%])$")
_NUMBERED = frozenset("chap eqn eqs fig figs ref refs sec tab ver vol vols".split())


def citations(text: str) -> Iterator[Span]:
    for found in _AFTER_STOP.finditer(text):
        if found["sure"] or _is_citation(text, found):
            yield found.span("mark")


def without_citations(text: str) -> str:
    """The text with spaces in their place, so that offsets stay the same."""
    parts = []
    done = 0
    for start, end in citations(text):
        parts += [text[done:start], " " * (end - start)]
        done = end
    return "".join([*parts, text[done:]])


def _is_citation(text: str, found: re.Match[str]) -> bool:
    """Decides for plain digits, which may also be decimals, or part of a name such as PU.1."""
    term = _TERM.findall(text, max(0, found.start() - 30), found.start())[0]
    following = found["next"] or ""
    if term.lower().lstrip("([") in _NUMBERED or (following.isalpha() and following.islower()):
        return False
    follows_closing_mark = not found[0][1].isdecimal()
    if _PLAIN_END.search(term) or follows_closing_mark:
        return True
    if following.rstrip(",") in OPENERS and not term.replace(".", "").isdecimal():
        return True
    is_name = sum(map(str.isalpha, term)) > 1 or term.isalpha()
    return is_name and len(found["mark"]) > 1 and following[:1].isupper()


def without_raised_numbers(text: str) -> str:
    """With spaces in the place of the citations that are joined to a word."""
    if text.isascii() or not _RAISED_DIGIT.search(text):
        return text
    return _ON_A_WORD.sub(lambda found: " " * len(found[0]), text)
