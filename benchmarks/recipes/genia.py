"""Builds the model `genia`, from `open-text` and GENIA's training split. It resumes.

python -m benchmarks.recipes.genia --output=DIR [--runs=runs]
"""

import math
from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np

import nner_jax
from benchmarks.recipes.building import run, trained
from benchmarks.running import data, in_groups
from nner_jax import Document
from nner_jax.text import split_words

PRETRAINING_STEPS = 10_000
TAUGHT_WORDS = 1_000_000
BLOCK_SENTENCES = 8


def nearest_to_genia(path: Path) -> list[Document]:
    """The blocks of sentences whose words are most typical of GENIA (Moore and Lewis 2010)."""
    lines = [line.text for line in nner_jax.read(path, "lines")]
    blocks = [" ".join(group) for group in in_groups(lines, BLOCK_SENTENCES)]
    words = list(map(_words, blocks))
    in_text = Counter(chain.from_iterable(words))
    genia = nner_jax.read("genia:train")
    in_genia = Counter(word for document in genia for word in _words(document.text))
    odds = {word: math.log((in_genia[word] + 0.5) / (in_text[word] + 3)) for word in in_text}
    order = np.argsort([-np.mean([odds[word] for word in block]) for block in words], kind="stable")
    within = np.cumsum([len(words[index]) for index in order]) <= TAUGHT_WORDS
    shuffled = np.random.default_rng(0).permutation(order[within])
    return [Document(blocks[index]) for index in shuffled]


def _words(text: str) -> list[str]:
    words, _, _ = split_words(text.lower())
    return words


def build(runs: Path) -> Path:
    text = data("open-text")
    start: dict[str, object] = {"init_from": runs / "pretrained", "public_data": True}
    if not (runs / "pretrained" / "model").exists():
        nner_jax.pretrain(
            text, runs / "pretrained", {"train.max_steps": PRETRAINING_STEPS, "public_data": True}
        )
    start["encoder.precision"] = "bfloat16"
    heads = {"rbm": {}, "bensc": {"head.kind": "bensc", "head.score": "classifier"}}
    teachers = [trained("rbm_genia_pretrained", runs / name, start | heads[name]) for name in heads]
    start["data.unlabelled"] = nearest_to_genia(text / "pubmed-corpora.txt.gz")
    first = trained("rbm_genia_pretrained", runs / "first", start | {"teacher": teachers})
    modernbert = trained("rbm_modernbert_genia", runs / "modernbert")
    again = {"init_from": first, "teacher": modernbert, "train.epochs": 3}
    nner_jax.train("rbm_genia_pretrained", runs / "bundled", start | again)
    return runs / "bundled"


if __name__ == "__main__":
    run(build)
