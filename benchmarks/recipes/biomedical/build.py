"""Builds the model `biomedical`, in three stages. It resumes.

python -m benchmarks.recipes.biomedical.build --output=DIR [--runs=runs] [--start=MODEL]

The first learns from plain text and nine corpora. The second adds NCBI's diseases, and names that
no corpus has. The third adds NCBI's dev set, on which the second is scored.
"""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nner_jax
from benchmarks.recipes.biomedical.corpora import MEASURED, NCBI, OTHERS, Corpus
from benchmarks.recipes.biomedical.new_names import NewNames
from benchmarks.recipes.building import START, alphabet_of, run, trained
from benchmarks.recipes.editing import within_alphabet
from benchmarks.running import data
from nner_jax.sources.copies import without_copies

PRETRAINING_STEPS = 3000
SETTINGS = {
    "public_data": True,
    "encoder.input_dropout": 0.3,
    "encoder.rare_word_dropout": 0.2,
    "encoder.spelling_dropout": 0.1,
    "encoder.precision": "bfloat16",
    "head.max_span_length": 10,
    "batch.row_length": 64,
    "batch.rows": 24,
    "overlap": "nested",
    "train.eval_every": 2000,
}
FIRST = {"train.max_steps": 5500}
SECOND = {"train.max_steps": 2000, "train.learning_rate": 1.5e-3}
THIRD = {"train.max_steps": 200, "train.learning_rate": 3e-4, "train.average": 0.99}
# By corpus: how many of its sentences get new names, and of which labels.
NEW_NAMES = {
    "bc5cdr": (12_000, ["Chemical", "Disease"]),
    "drugprot": (3000, ["Chemical"]),
    "ncbi-disease": (1500, ["Disease"]),
    "linnaeus": (1500, ["Species"]),
}
Entry = dict[str, Any]


def entries(corpora: Sequence[Corpus]) -> tuple[list[Entry], list[Entry]]:
    """Those of train and of dev: every twentieth document of the corpora that are measured."""
    tests = [document for corpus in MEASURED for document in corpus.read("test")]
    listed = [
        {
            "path": without_copies(corpus.read(*corpus.splits), tests),  # They share abstracts.
            "labels": corpus.labels,
            "partial": corpus.partial,
            "weight": corpus.weight,
        }
        for corpus in corpora
    ]
    dev = [entry | {"path": entry["path"][::20]} for entry in listed[: len(MEASURED)]]
    held = [document for entry in dev for document in entry["path"]]
    if NCBI in corpora:
        held += NCBI.read("dev")
    return [entry | {"path": without_copies(entry["path"], held)} for entry in listed], dev


def first_stage(runs: Path) -> Path:
    if not (runs / "pretrained/model").exists():
        text = [data("open-text"), data("biomedical/pmc-trials/text.txt.gz")]
        tests = [data(f"biomedical/{corpus.name}/test.jsonl.gz") for corpus in MEASURED]
        changes = {"train.max_steps": PRETRAINING_STEPS, "encoder.precision": "bfloat16"}
        changes |= {"data.test": tests, "public_data": True}
        nner_jax.pretrain(text, runs / "pretrained", changes)
    train, dev = entries(MEASURED + OTHERS)
    sources = {"data.train": train, "data.dev": dev, "init_from": runs / "pretrained"}
    return trained("custom", runs / "first", SETTINGS | FIRST | sources)


def later_stage(start: Path, workdir: Path, corpora: Sequence[Corpus], settings: Entry) -> Path:
    train, dev = entries(corpora)
    names = NewNames(random.Random(0))
    for corpus, entry in zip(corpora, list(train), strict=True):
        if corpus.name in NEW_NAMES:
            sentences = names.sentences(entry["path"], *NEW_NAMES[corpus.name])
            train.append(entry | {"path": list(sentences), "weight": 1})
    alphabet = alphabet_of(start)
    for entry in train:
        entry["path"] = [within_alphabet(document, alphabet) for document in entry["path"]]
    sources = {"data.train": train, "data.dev": dev, "init_from": start}
    return trained("custom", workdir, SETTINGS | settings | sources)


def build(runs: Path) -> Path:
    first = Path(START.value).absolute() if START.value else first_stage(runs)
    second = later_stage(first, runs / "second", (*MEASURED, *OTHERS, NCBI), SECOND)
    with_dev = NCBI._replace(splits=["train", "dev"])
    return later_stage(second, runs / "third", (*MEASURED, *OTHERS, with_dev), THIRD)


if __name__ == "__main__":
    run(build)
