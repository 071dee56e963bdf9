"""The first stage of `english`: from text that spaCy's en_core_web_trf labels."""

import gzip
import subprocess
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from absl import flags

import nner_jax
from benchmarks.recipes.building import trained
from benchmarks.recipes.editing import headline, recased
from benchmarks.recipes.english import text as english_text
from benchmarks.recipes.english.inner_names import InnerNames
from benchmarks.running import data
from nner_jax import Document
from nner_jax.core.notes import Notes
from nner_jax.formats import write_documents
from nner_jax.nn.pretrained.vector_files import to_word2vec
from nner_jax.text import count_words, split_words
from nner_jax.text.dividing import sentences_of
from nner_jax.text.folding import fold

SPACY = flags.DEFINE_string("spacy", "python", "a Python with spaCy and its two English models")
WORDS = flags.DEFINE_integer("words", 950_000, "of Wikipedia, for the teacher to label")
STEPS = flags.DEFINE_integer("steps", 8000, "of the first stage")
TEACHER = "en_core_web_trf"
VECTORS = 80_000
VECTOR_SIZE = 128
VECTOR_SCALE = 0.3
SETTINGS = {
    "init_from": "",
    "public_data": True,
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
    source = runs / f"{name}.text.jsonl"
    target = runs / f"{name}.jsonl"
    if not target.exists() or target.read_bytes().count(b"\n") < len(texts):
        bare = [Document(document.text) for document in texts]
        write_documents(bare, str(source), "jsonl", Notes())
        in_spacy("spacy_labels.py", model, source, target)
    return nner_jax.read(target)[: len(texts)]


def write_vectors(path: Path, documents: Sequence[Document]) -> None:
    """For the commonest words in lower case, the mean of their spellings' vectors, by PCA."""
    arrays = path.with_suffix(".npz")
    in_spacy("spacy_vectors.py", arrays)
    spellings, rows, table = (np.load(arrays)[key] for key in ("words", "rows", "table"))
    counts = _word_counts(documents)
    # The web's own frequencies, by Zipf's law, bring in what Wikipedia seldom says.
    on_the_web = 5e5 / (rows + 100.0) ** 1.1 / np.bincount(rows)[rows]
    weights = np.array([counts[spelling] for spelling in spellings.tolist()]) + on_the_web
    keys = [fold(word).lower() if count_words(word) == 1 else "" for word in spellings.tolist()]
    words, word_of = np.unique(keys, return_inverse=True)
    sums = np.zeros((len(words), table.shape[1]), np.float32)
    units = table / np.linalg.norm(table, axis=1, keepdims=True).clip(1e-6)
    np.add.at(sums, word_of, units[rows] * weights[:, None].astype(np.float32))
    totals = np.where(words == "", 0, np.bincount(word_of, weights))
    kept = np.argsort(-totals, kind="stable")[:VECTORS]
    vectors = sums[kept] / np.linalg.norm(sums[kept], axis=1, keepdims=True).clip(1e-9)
    vectors -= vectors.mean(axis=0)
    _, components = np.linalg.eigh(vectors.T @ vectors)
    vectors = vectors @ components[:, -VECTOR_SIZE:]
    path.write_bytes(to_word2vec(words[kept].tolist(), vectors * VECTOR_SCALE / vectors.std()))


def _word_counts(documents: Sequence[Document]) -> Counter[str]:
    """In Wikipedia, and twice over in `documents`."""
    counts: Counter[str] = Counter()
    with gzip.open(data("english/wikipedia.txt.gz"), "rt", encoding="utf-8") as lines:
        texts = [document.text for document in documents]
        for text in chain(texts, texts, lines):
            words, _, _ = split_words(text)
            counts.update(words)
    return counts


def other_cases(documents: Sequence[Document]) -> list[Document]:
    """Some of the sentences with entities again: in lower case, and as headlines."""
    sentences = chain.from_iterable(map(sentences_of, documents))
    marked = [sentence for sentence in sentences if sentence.entities]
    in_lower_case = [recased(sentence, str.lower) for sentence in marked[::10]]
    return in_lower_case + [recased(sentence, headline) for sentence in marked[1::25]]


def people() -> list[dict[str, Any]]:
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


def first_stage(runs: Path) -> Path:
    dev = labelled("held_out", english_text.held_out(), runs)
    genres = labelled("genres", english_text.genres(), runs)
    taught = genres + labelled("wikipedia", english_text.wikipedia(WORDS.value), runs)
    if not (vectors := runs / "vectors.bin").exists():
        write_vectors(vectors, genres)
    inner = InnerNames(taught)
    taught = list(map(inner.added, taught))
    sources = {
        "data.train": [*taught, *other_cases(taught), *people()],
        "data.dev": list(map(inner.added, dev[::2])),  # The other half measures agreement.
        "encoder.vectors": vectors,
        "train.max_steps": STEPS.value,
    }
    return trained("custom", runs / "first", SETTINGS | sources)
