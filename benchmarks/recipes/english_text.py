"""The text that the teacher of `english` labels."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile

import numpy as np

import nner_jax
from benchmarks.recipes.building import data
from nner_jax import Document
from nner_jax.training.holdout import sentences_of

GENRES = ("uner-ewt/train", "wnut17/train", "btc/[bgh]", "re3d/*", "sec-filings/test")
HELD_OUT_PARAGRAPHS = 500
CAPITALISED_SHARE = 0.15  # Paragraphs with more hold about twice the names for the teacher's time.


def corpus(pattern: str) -> list[Document]:
    return nner_jax.read(sorted(data("english").glob(f"{pattern}.jsonl.gz")))


def genres() -> list[Document]:
    documents = [each for name in GENRES for each in corpus(name)] + nner_jax.read("gum:train")
    return list(_short(documents))


def held_out() -> list[Document]:
    """Never trained on: paragraphs of Wikipedia, and GUM's dev and test text."""
    gum = nner_jax.read(["gum:dev", "gum:test"])
    return [*_paragraphs()[:HELD_OUT_PARAGRAPHS], *_short(gum)]


def wikipedia(words: int) -> list[Document]:
    """A larger number of words only adds to the end."""
    rich = [each for each in _paragraphs()[HELD_OUT_PARAGRAPHS:] if _is_rich(each.text.split())]
    sizes = accumulate(len(each.text.split()) for each in rich)
    return rich[: len(list(takewhile(words.__ge__, sizes)))]


def _paragraphs() -> list[Document]:
    lines = nner_jax.read(data("english/wikipedia.txt.gz"), "lines")
    return [lines[index] for index in np.random.default_rng(0).permutation(len(lines))]


def _is_rich(words: Sequence[str]) -> bool:
    return 8 <= len(words) <= 200 and np.mean([x[0].isupper() for x in words]) > CAPITALISED_SHARE


def _short(documents: Sequence[Document]) -> Iterator[Document]:
    """Sentence by sentence, and bare."""
    for document in documents:
        yield from (Document(each.text.strip()) for each in sentences_of(document))
