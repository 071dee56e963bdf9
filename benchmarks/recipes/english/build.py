"""Builds the model `english`, in two stages. It resumes.

python -m benchmarks.recipes.english.build --spacy=PYTHON --output=DIR [--runs=runs]
python -m benchmarks.recipes.english.build --start=MODEL --output=DIR    # The second stage alone.

PYTHON has spaCy with en_core_web_trf and en_core_web_lg.
"""

import random
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from absl import flags

import nner_jax
from benchmarks.recipes.building import START, alphabet_of, run
from benchmarks.recipes.editing import headline, recased, within_alphabet
from benchmarks.recipes.english import taught
from benchmarks.recipes.english import text as english_text
from benchmarks.recipes.english.annotated import mended_corpora
from benchmarks.recipes.english.corrections import corrected
from benchmarks.recipes.english.inner_names import InnerNames
from benchmarks.recipes.english.written import Writer
from nner_jax import Document
from nner_jax.text.dividing import sentences_of

STEPS = flags.DEFINE_integer("second_steps", 3600, "of the second stage")
THRESHOLD = 0.4  # Chosen on the sets of scores.py.
WRITTEN = 14_000  # Sentences.
# The share of each label's entities in whose place a made-up one is put, in a copy of the sentence.
VARIED = {"PERSON": 0.05, "ORG": 0.1, "FAC": 0.2, "LOC": 0.15, "GPE": 0.01, "EVENT": 0.1}
VARIED |= {"DATE": 0.25, "MONEY": 1}
CASES = {str.lower: 0.09, headline: 0.035, str.upper: 0.015}  # Shares of the sentences, again.
SETTINGS = taught.SETTINGS | {"train.learning_rate": 2.5e-3, "train.eval_every": 1200}


def labelled(start: Path, runs: Path) -> list[Document]:
    """Flat labels of the first stage's text and of the annotated corpora. They are kept."""
    path = runs / "second.jsonl"
    if not path.exists():
        model = nner_jax.load(start)
        texts = english_text.genres() + english_text.wikipedia(taught.WORDS.value)
        nner_jax.write(chain(model.stream(texts), mended_corpora(model)), path)
    return list(map(corrected, nner_jax.read(path)))


def other_cases(sentences: Sequence[Document], draw: random.Random) -> list[Document]:
    with_entities = [sentence for sentence in sentences if sentence.entities]
    return [
        recased(sentence, change)
        for change, share in CASES.items()
        for sentence in draw.sample(with_entities, int(share * len(with_entities)))
    ]


def build(runs: Path) -> Path:
    start = Path(START.value).absolute() if START.value else taught.first_stage(runs)
    draw = random.Random(0)
    flat = labelled(start, runs)
    inner = InnerNames(flat)
    sentences = [sentence for text in flat for sentence in sentences_of(inner.added(text))]
    writer = Writer(inner.labels, draw)
    sentences += [*writer.varied(sentences, VARIED), *(writer.sentence() for _ in range(WRITTEN))]
    sentences += other_cases(sentences, draw)
    held_out = nner_jax.load(start).predict(english_text.held_out()[::2])
    alphabet = alphabet_of(start)
    sources = {
        "data.train": [within_alphabet(sentence, alphabet) for sentence in sentences],
        "data.dev": [inner.added(corrected(document)) for document in held_out],
        "init_from": start,
        "train.max_steps": STEPS.value,
    }
    nner_jax.train("custom", runs / "second", SETTINGS | sources)
    return runs / "second"


if __name__ == "__main__":
    # Its own dev set is model-labelled a sentence at a time, and so can judge neither.
    run(build, threshold=THRESHOLD, one_label=True)
