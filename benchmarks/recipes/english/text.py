"""The text that the teacher of `english` labels."""

import gzip
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

import nner_jax
from benchmarks.running import data
from nner_jax import Document
from nner_jax.text.dividing import sentences_of

GENRES = ("uner-ewt/train", "wnut17/train", "btc/[bgh]", "re3d/*", "sec-filings/test")
HELD_OUT_PARAGRAPHS = 500
CAPITALISED_SHARE = 0.15  # Paragraphs with more hold about twice the names for the teacher's time.


def corpus(pattern: str) -> list[Document]:
    return nner_jax.read(sorted(data("english").glob(f"{pattern}.jsonl.gz")))


def genres() -> list[Document]:
    documents = [document for name in GENRES for document in corpus(name)]
    return list(_short(documents + nner_jax.read("gum:train")))


def held_out() -> list[Document]:
    """Never trained on: paragraphs of Wikipedia, and GUM's dev and test text."""
    gum = nner_jax.read(["gum:dev", "gum:test"])
    return [*_paragraphs()[:HELD_OUT_PARAGRAPHS], *_short(gum)]


def wikipedia(words: int) -> list[Document]:
    """A larger number of words only adds to the end."""
    rich = list(filter(_is_rich, _paragraphs()[HELD_OUT_PARAGRAPHS:]))
    totals = list(accumulate(len(paragraph.text.split()) for paragraph in rich))
    return rich[: bisect_right(totals, words)]


def _paragraphs() -> list[Document]:
    lines = nner_jax.read(data("english/wikipedia.txt.gz"), "lines")
    return [lines[index] for index in np.random.default_rng(0).permutation(len(lines))]


def _is_rich(paragraph: Document) -> bool:
    words = paragraph.text.split()
    capitalised = sum(word[0].isupper() for word in words)
    return 8 <= len(words) <= 200 and capitalised / len(words) > CAPITALISED_SHARE


def _short(documents: Sequence[Document]) -> Iterator[Document]:
    """Sentence by sentence, and bare."""
    for document in documents:
        for sentence in sentences_of(document):
            yield Document(sentence.text.strip())


def wikipedia_sentences() -> list[str]:
    """All that are of a usual length, in their order."""
    with gzip.open(data("english/wikipedia.txt.gz"), "rt", encoding="utf-8") as lines:
        paragraphs = [Document(line.strip()) for line in lines if line.count(" ") > 5]
    texts = (sentence.text.strip() for text in paragraphs for sentence in sentences_of(text))
    return [text for text in texts if 5 < text.count(" ") < 60 and "formula_" not in text]
