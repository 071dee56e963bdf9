"""Scores the model `any`, for its card. The same command resumes.

python -m benchmarks.recipes.any.scores [PART ...] [--model=any] [--split=test] [--runs=runs]

The parts are crossner, held_out, absent, start, crossover, food and speed.
"""

import json
import random
import statistics
import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path

from absl import flags

import nner_jax
from benchmarks.recipes.any import corpora
from benchmarks.recipes.building import RUNS, lines_of
from benchmarks.recipes.english import text as english_text
from benchmarks.running import percent, run_parts, table_row
from nner_jax import Document
from nner_jax.core.document import labels_in
from nner_jax.core.relabelling import Relabelling
from nner_jax.corpora.demo import parse_brackets
from nner_jax.formats import Reading
from nner_jax.formats.checks import Source
from nner_jax.text import count_words
from nner_jax.text.dividing import sentences_of

MODEL = flags.DEFINE_string("model", "any", "the model to score")
SPLIT = flags.DEFINE_string("split", "test", "of CrossNER")
HELD_OUT_SENTENCES = 1500
CROSSOVER_WORDS = (2500, 10_000, 40_000)
ABSENT_LABELS = ("dish", "cooking utensil", "programming language", "musical instrument", "enzyme")


def crossner() -> Iterator[str]:
    scores = []
    for field in corpora.FIELDS:
        gold = corpora.crossner(field, SPLIT.value)
        scores.append(nner_jax.evaluate(gold, MODEL.value, overlap="flat")["f1"])
        yield table_row(field, percent(scores[-1]))
    yield table_row("mean", percent(statistics.mean(scores)))


def held_out() -> Iterator[str]:
    """Sentences with a type that training never met, asked for those types alone; and a service."""
    model = nner_jax.load(MODEL.value)
    for files, types in (("fewnerd/*", corpora.FEWNERD), ("multiconer2/*", corpora.MULTICONER)):
        unseen = {label: name for label, name in types.items() if name in corpora.HELD_OUT_TYPES}
        relabelling = Relabelling(tuple(unseen.items()), tuple(unseen.values()))
        marked = map(relabelling.relabelled, english_text.corpus(files))
        gold = [document for document in marked if document.entities]
        every = max(1, len(gold) // HELD_OUT_SENTENCES)
        for label, row in nner_jax.evaluate(gold[::every], model, overlap="flat")[
            "by_label"
        ].items():
            yield table_row(label, row["gold"], percent(row["f1"]))
    requests = corpora.requests()[corpora.HELD_OUT_SERVICE]
    report = nner_jax.evaluate(requests, model, overlap="flat")
    yield table_row(", ".join(sorted(labels_in(requests))), report["gold"], percent(report["f1"]))


def absent() -> Iterator[str]:
    """Labels that government news lacks."""
    found = nner_jax.load(MODEL.value).predict(_news(), labels=ABSENT_LABELS)
    yield _false_entities(found)


def start() -> Iterator[str]:
    """From the first sentences of a field, with `misc`."""
    for count in (20, 200):
        for field in ("literature", "science"):
            train = english_text.corpus(f"crossner/{field}-train")[:count]
            workdir = Path(RUNS.value, f"{field}-{count}")
            seconds = _timed_training(train, workdir)
            report = nner_jax.evaluate(
                english_text.corpus(f"crossner/{field}-{SPLIT.value}"), workdir
            )
            yield table_row(field, len(train), percent(report["f1"]), f"{seconds:.0f} s")


def crossover() -> Iterator[str]:
    """Against `english` as the start, on LitBank's dev set, as the annotated words grow."""
    books = nner_jax.read("litbank:train")
    sentences = [sentence for book in books for sentence in sentences_of(book)]
    random.Random(0).shuffle(sentences)
    totals = list(accumulate(count_words(sentence.text) for sentence in sentences))
    for size in CROSSOVER_WORDS:
        train = sentences[: bisect_right(totals, size)]
        cells = []
        for name in (MODEL.value, "english"):
            workdir = Path(RUNS.value, f"litbank-{size}-{Path(name).name}")
            seconds = _timed_training(train, workdir, name)
            cells += [percent(nner_jax.evaluate("litbank:dev", workdir)["f1"]), f"{seconds:.0f} s"]
        yield table_row(size, *cells)


def food() -> Iterator[str]:
    """A model from sentences in which every noun is food, on government news and on Wikipedia."""
    source = Source("food.txt", "", Reading())
    train = [
        parse_brackets(line, source) for line in lines_of(Path(__file__).with_name("food.txt"))
    ]
    workdir = Path(RUNS.value, "food")
    _timed_training(train, workdir)
    for texts in (_news(), english_text.corpus("wikigold/all")):
        yield _false_entities(nner_jax.load(workdir).predict(texts))


def speed() -> Iterator[str]:
    """In seconds of the processor, warm. Run it on one core, with nothing beside it."""
    texts = [document.text for document in english_text.wikipedia(20_000)]
    model = nner_jax.load(MODEL.value)
    model.warm_up()
    words = sum(len(text.split()) for text in texts)
    for count in (10, 1000):
        labels = [f"kind {number}" for number in range(count)]
        model.predict("Warm.", labels=labels)
        started = time.process_time()
        model.predict(texts, labels=labels)
        yield f"{count} labels: {words / (time.process_time() - started):.0f} words/s"


def _timed_training(train: Sequence[Document], workdir: Path, start: str = "") -> float:
    """The processor's seconds, which are kept beside the workdir."""
    record = workdir.with_suffix(".seconds")
    if not record.exists():
        started = time.process_time()
        nner_jax.train("custom", workdir, {"data.train": train, "init_from": start or MODEL.value})
        record.write_text(json.dumps(time.process_time() - started))
    return float(record.read_text())


def _news() -> list[Document]:
    return [Document(document.text) for document in english_text.corpus("re3d/[acu]*")]


def _false_entities(found: Sequence[Document]) -> str:
    names = Counter(entity.text for document in found for entity in document.entities)
    words = sum(len(document.text.split()) for document in found)
    return f"{1000 * names.total() / words:.1f} entities in 1,000 words: {names.most_common(8)}"


if __name__ == "__main__":
    run_parts(crossner, held_out, absent, start, crossover, food, speed)
