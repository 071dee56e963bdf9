"""Builds the model `english`, from text that spaCy's en_core_web_trf labels. It resumes.

python -m benchmarks.recipes.english --spacy=PYTHON --output=DIR [--runs=runs]

PYTHON has spaCy with en_core_web_trf and en_core_web_lg.
"""

import dataclasses
import gzip
import re
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from absl import flags

import nner_jax
from benchmarks.recipes import english_text
from benchmarks.recipes.building import data, run
from benchmarks.recipes.inner_names import InnerNames
from nner_jax import Document
from nner_jax.formats import write_documents
from nner_jax.notes import Notes
from nner_jax.pretrained.vector_files import to_word2vec
from nner_jax.text import split_words
from nner_jax.text.rules import fold
from nner_jax.training.holdout import sentences_of

SPACY = flags.DEFINE_string("spacy", "python", "a Python with spaCy and its two English models")
WORDS = flags.DEFINE_integer("words", 950_000, "of Wikipedia, for the teacher to label")
STEPS = flags.DEFINE_integer("steps", 8000, "of training")
TEACHER = "en_core_web_trf"
VECTORS, VECTOR_SIZE, VECTOR_SCALE = 80_000, 128, 0.3
SETTINGS = {
    "encoder.affix_size": 0,
    "encoder.input_dropout": 0.2,
    "encoder.output_dropout": 0.2,
    "encoder.rare_word_dropout": 0.2,
    "encoder.word_dropout": 0.04,
    "encoder.spelling_dropout": 0.05,
    "encoder.capitals": 0.04,
    "encoder.precision": "bfloat16",
    "head.max_span_length": 10,
    "batch.row_length": 64,
    "batch.rows": 24,
    "train.weight_decay": 0.03,
    "train.eval_every": 2000,
}


def in_spacy(script: str, *arguments: object) -> str:
    command = [SPACY.value, Path(__file__).with_name(script), *arguments]
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def labelled(
    name: str, texts: Sequence[Document], runs: Path, model: str = TEACHER
) -> list[Document]:
    """The labels are written as they come, and those that are there are not asked for again."""
    source, target = runs / f"{name}.text.jsonl", runs / f"{name}.jsonl"
    if not target.exists() or target.read_bytes().count(b"\n") < len(texts):
        write_documents([Document(each.text) for each in texts], str(source), "jsonl", Notes())
        in_spacy("spacy_labels.py", model, source, target)
    return nner_jax.read(target)[: len(texts)]


def write_vectors(path: Path, documents: Sequence[Document]) -> None:
    """For the commonest words in lower case, the mean of their spellings' vectors, by PCA."""
    in_spacy("spacy_vectors.py", arrays := path.with_suffix(".npz"))
    words, rows, table = (np.load(arrays)[key] for key in ("words", "rows", "table"))
    counts = Counter(word for each in documents for word in split_words(each.text)[0] * 2)
    with gzip.open(data("english/wikipedia.txt.gz"), "rt", encoding="utf-8") as lines:
        counts.update(word for line in lines for word in split_words(line)[0])
    # The web's own frequencies, by Zipf's law, bring in what Wikipedia seldom says.
    weights = (
        np.array([counts[word] for word in words.tolist()])
        + 5e5 / (rows + 100.0) ** 1.1 / np.bincount(rows)[rows]
    )
    keys = [fold(word).lower() if len(split_words(word)[0]) == 1 else "" for word in words.tolist()]
    names, owner = np.unique(keys, return_inverse=True)
    sums = np.zeros((len(names), table.shape[1]), np.float32)
    units = table / np.linalg.norm(table, axis=1, keepdims=True).clip(1e-6)
    np.add.at(sums, owner, units[rows] * weights[:, None].astype(np.float32))
    chosen = np.argsort(-np.bincount(owner, weights) * (names != ""), kind="stable")[:VECTORS]
    vectors = sums[chosen] / np.linalg.norm(sums[chosen], axis=1, keepdims=True).clip(1e-9)
    vectors -= vectors.mean(axis=0)
    vectors = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -VECTOR_SIZE:]
    path.write_bytes(to_word2vec(names[chosen].tolist(), vectors * VECTOR_SCALE / vectors.std()))


def headline(text: str) -> str:
    return re.sub(r"(?<![\w'’])[a-z](?=[a-z]{3})", lambda letter: letter[0].upper(), text)


def recased(document: Document, change: Callable[[str], str]) -> Document:
    text = change(document.text)
    text = text if len(text) == len(document.text) else document.text
    entities = (dataclasses.replace(e, text=text[e.start : e.end]) for e in document.entities)
    return Document(text, tuple(entities), sentences=document.sentences)


def other_cases(documents: Sequence[Document]) -> Iterator[Document]:
    sentences = [x for document in documents for x in sentences_of(document) if x.entities]
    yield from (recased(each, str.lower) for each in islice(sentences, 0, None, 10))
    yield from (recased(each, headline) for each in islice(sentences, 1, None, 25))


def people() -> list[dict]:
    """Corpora that people labelled. They differ from the teacher on articles, and on places."""
    kinds = "soldier politician artist/author director".split()
    return [
        {
            "path": english_text.corpus("redocred/*"),
            "rename": {"PER": "PERSON"},
            "labels": ["PERSON"],
            "weight": 0.3,
        },
        {
            "path": english_text.corpus("fewnerd/inter-train-*"),
            "rename": {f"person-{kind}": "PERSON" for kind in kinds} | {"location-GPE": "GPE"},
            "labels": ["PERSON", "GPE"],
            "partial": True,
            "weight": 0.1,
        },
    ]


def build(runs: Path, every: int = 1) -> Path:
    """For a learning curve, it takes only `every` n-th document, and as many fewer steps."""
    dev = labelled("held_out", english_text.held_out(), runs)
    genres = labelled("genres", english_text.genres(), runs)
    taught = (genres + labelled("wikipedia", english_text.wikipedia(WORDS.value), runs))[::every]
    others = [entry | {"path": entry["path"][::every]} for entry in people()]
    if not (vectors := runs / "vectors.bin").exists():
        write_vectors(vectors, genres)
    inner = InnerNames(taught)
    taught = list(map(inner.added, taught))
    sources = {
        "data.train": [*taught, *other_cases(taught), *others],
        "data.dev": list(map(inner.added, dev[::2])),  # The other half measures agreement.
        "encoder.vectors": vectors,
        "train.max_steps": STEPS.value // every,
    }
    workdir = runs / f"english-{WORDS.value // every}-{STEPS.value // every}"
    nner_jax.train("custom", workdir, SETTINGS | sources)
    return workdir


if __name__ == "__main__":
    run(build)
