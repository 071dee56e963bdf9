"""The parts of a name that tell what it is, without its titles, articles and legal forms."""

import functools
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from nner_jax.names.spelling import plain
from nner_jax.text.tokeniser import split_words

Kind = Literal["person", "organisation", "other"]

_PERSON = re.compile(r"(?i)per|pers|person(al)?([ _-]?name)?s?|people|human|character")
_ORGANISATION = re.compile(
    r"(?i)org|organi[sz]ations?|company|companies|corp(oration)?|institution"
)
_MALE = frozenset("mr sir lord king prince duke father brother".split())
_FEMALE = frozenset("mrs ms miss dame lady madame queen princess duchess sister".split())
TITLES = frozenset(
    """admiral archbishop bishop capt captain cardinal chancellor col colonel commander dr doctor
    emperor empress gen general gov governor insp inspector judge justice lieutenant lt major mayor
    minister pope president prime prof professor rabbi rep rev reverend saint sen senator sergeant
    sgt st""".split()
).union(_MALE, _FEMALE)
_GENERATIONS = frozenset("jr sr ii iii iv v vi vii viii ix x".split())
LEGAL_FORMS = frozenset(
    """ab ag bv co company corp corporation gmbh inc incorporated limited llc llp lp ltd nv oy plc
    pte pty sa spa""".split()
)
LINKING_WORDS = frozenset("and at de del der des du for in la of on the to".split())
_POSSESSIVE = re.compile(r"\s?['’]s?$")
_ARTICLE = re.compile(r"(?i)^the\s+(?=\S)")
_DOTTED = re.compile(r"\b(?:[A-Z]\. ?){2,}(?:[A-Z]\b)?|\b[A-Z]\.[A-Z]\b")
_SURNAME_FIRST = re.compile(r"([^,]{2,40}),\s*([^,]{1,40})")


class Parts(NamedTuple):
    words: tuple[str, ...]  # In lower case.
    generation: str = ""  # As "jr".
    is_acronym: bool = False


@functools.lru_cache(1 << 10)
def kind_of(label: str) -> Kind:
    if _PERSON.fullmatch(label):
        return "person"
    return "organisation" if _ORGANISATION.fullmatch(label) else "other"


def bare(name: str) -> str:
    """On one line, and without "the"."""
    return _ARTICLE.sub("", " ".join(name.split()))


def sex_of(title: str) -> str:
    """Gives "male", "female", or "" if the word does not tell."""
    return "male" if title in _MALE else "female" if title in _FEMALE else ""


@functools.lru_cache(1 << 14)
def parts_of(name: str, kind: Kind) -> Parts:
    name = bare(name)
    if kind == "person":
        return _of_person(_POSSESSIVE.sub("", name))
    name = _DOTTED.sub(lambda dotted: re.sub(r"[. ]", "", dotted[0]) + " ", name).strip()
    if kind == "other":
        return Parts(_words(name, keeps="+#$€£%") or (name,), is_acronym=_is_acronym(name))
    words = _words(_POSSESSIVE.sub("", name).replace("&", " and "))
    while len(words) > 1 and words[-1] in LEGAL_FORMS | {"and"}:
        words = words[:-1]
    return Parts(words or (name,), is_acronym=_is_acronym(name))


def initials(words: Sequence[str]) -> set[str]:
    """With and without those of its linking words."""
    weighty = [word for word in words if word not in LINKING_WORDS]
    return {"".join(word[0] for word in chosen) for chosen in (words, weighty) if len(chosen) > 1}


def _of_person(name: str) -> Parts:
    turned = _SURNAME_FIRST.fullmatch(name)
    if turned and not _GENERATIONS.issuperset(_words(turned[2])) and turned[1].count(" ") < 2:
        name = f"{turned[2]} {turned[1]}"
    words = _words(name) or (name,)
    generation = ""
    if len(words) > 1 and words[-1] in _GENERATIONS:
        generation = words[-1]
        words = words[:-1]
    while len(words) > 1 and words[0] in TITLES:
        words = words[1:]
    return Parts(words, generation, _is_acronym(name))


def _words(name: str, keeps: str = "") -> tuple[str, ...]:
    words, _, _ = split_words(name)
    return tuple(plain(word) for word in words if word[0].isalnum() or word in keeps)


def _is_acronym(name: str) -> bool:
    return 2 <= len(name) <= 8 and " " not in name and 2 * sum(map(str.isupper, name)) > len(name)
