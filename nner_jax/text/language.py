"""Tells the language of a text where that is plain, and says nothing where it is not."""

import functools
from collections import Counter
from collections.abc import Sequence

import regex

from nner_jax.core.document import Document

ENGLISH = "en"
FEWEST_WORDS = 8
FEWEST_LETTERS = 30  # Of a text in another script.
ENGLISH_SHARE = 0.05  # Of `_ENGLISH_WORDS`. English prose has five times as many.
# Prose has short words in lower case. A list of drugs or of people, in any language, has none.
SHORT_WORD_SHARE = 0.1
LEAD = 35  # By which a language's log-likelihood must pass that of English.
_ENGLISH_WORDS = frozenset(
    """about and are been but can from had has he his how if it its not of or our she that the their
    there they this were what when which who with would you your""".split()
)
_WORD = regex.compile(r"(?<![\w@#/.-])\p{L}[\p{L}\p{M}]*+(?![\w/-])")
_LETTER = regex.compile(r"\p{L}")
_LATIN_LETTER = regex.compile(r"\p{Latin}")
_SLICES = 8
_SLICE_CHARACTERS = 300
# Danish, Dutch or Czech have these too, so each counts for less.
_SHARED_WORDS = frozenset("a an at be by for have i in is my on to was we will".split())
_PARTICLES = frozenset("al bin da de del di du el la le van von".split())  # Of people's names.


def language_of(text: str) -> str:
    """Its ISO 639 code, or "" if it is short or doubtful."""
    sample = _sample(text)
    tokens = sample.lower().split()
    evidence = sum(map(_ENGLISH_WORDS.__contains__, tokens))
    if evidence + sum(map(_SHARED_WORDS.__contains__, tokens)) / 4 > ENGLISH_SHARE * len(tokens):
        return ENGLISH
    if is_in_another_script(sample) or _is_prose(sample):
        return _identified(sample)
    return ""


def is_foreign(text: str) -> bool:
    """Whether it is plainly not English."""
    return language_of(text) not in ("", ENGLISH)


def language_of_all(documents: Sequence[Document]) -> str:
    """The language of a corpus, whatever the order of its documents."""
    samples = sorted(document.text[:_SLICE_CHARACTERS] for document in documents)
    every = max(1, len(samples) // 100)
    votes = Counter(map(language_of, samples[::every]))
    del votes[""]
    if not votes:  # Each may be too short to tell.
        return language_of(" ".join(samples))
    return max(sorted(votes), key=votes.__getitem__)


def _sample(text: str) -> str:
    """Slices from all over a text, so that its length costs nothing."""
    if len(text) <= _SLICES * _SLICE_CHARACTERS:
        return text
    starts = range(0, len(text), len(text) // _SLICES)
    return " ".join(text[start : start + _SLICE_CHARACTERS] for start in starts)


def is_in_another_script(sample: str) -> bool:
    if sample.isascii():
        return False
    letters = len(_LETTER.findall(sample))
    return letters >= FEWEST_LETTERS and len(_LATIN_LETTER.findall(sample)) < letters / 3


def _is_prose(sample: str) -> bool:
    words = _WORD.findall(sample)
    short = [word for word in words if 1 < len(word) <= 3 and word.islower()]
    short = [word for word in short if word not in _PARTICLES]
    is_long_enough = len(words) >= FEWEST_WORDS and len(set(short)) > 1
    return is_long_enough and len(short) >= SHORT_WORD_SHARE * len(words)


@functools.lru_cache(1 << 10)
def _identified(sample: str) -> str:
    import py3langid  # Its model takes a second to load, and English seldom needs it.

    ranked = py3langid.rank(sample.encode(errors="replace"))
    language, best = ranked[0]
    is_plain = best - dict(ranked)[ENGLISH] > LEAD and language != "zxx"  # That is no language.
    return str(language) if is_plain or language == ENGLISH else ""
