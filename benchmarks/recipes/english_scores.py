"""Scores the model `english` against en_core_web_lg. The same command resumes.

python -m benchmarks.recipes.english_scores --spacy=PYTHON [PART ...] [--model=english]

The parts are names, agreement, nested, speed, start and curve.
"""

import dataclasses
import statistics
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from absl import flags

import nner_jax
from benchmarks.recipes import english_text
from benchmarks.recipes.building import RUNS, with_entities
from benchmarks.recipes.english import build, headline, in_spacy, labelled, recased
from benchmarks.recipes.inner_names import bare
from benchmarks.running import percent, run_parts, table_row
from nner_jax import Document, Entity
from nner_jax.core.nesting import inner
from nner_jax.core.notes import Notes
from nner_jax.core.relabelling import Relabelling
from nner_jax.formats import write_documents

MODEL = flags.DEFINE_string("model", "english", "the model to score")
PEER = "en_core_web_lg"
FIELDS = ("ai", "literature", "music", "politics", "science")
_GUM_LABELS = {"person": "PER", "place": "LOC", "organization": "ORG"}
_NEW_NAMES = {"PERSON": "PER", "GPE": "LOC", "FAC": "LOC", **_GUM_LABELS}
_THREE = Relabelling(tuple(_NEW_NAMES.items()), ("PER", "ORG", "LOC"))
_CASES = {"as written": str, "lower": str.lower, "capitals": str.upper, "headline": headline}


def with_depth(document: Document, is_inner: bool) -> Document:
    """With only the inner entities, or only the others."""
    covered = inner(document.entities, document.entities)
    kept = tuple(entity for entity in document.entities if (entity.key in covered) == is_inner)
    return dataclasses.replace(document, entities=kept)


def as_three(document: Document) -> Document:
    """People, organisations and places, without an article or a possessive."""
    keys = {(*bare(entity), entity.label) for entity in _THREE.relabelled(document).entities}
    return with_entities(Document(document.text), list(keys))


def f1(gold: Sequence[Document], found: Sequence[Document]) -> str:
    """Of the outermost people, organisations and places."""
    report = nner_jax.evaluate(outermost_of_three(gold), predictions=outermost_of_three(found))
    return percent(report["f1"])


def _gold() -> list[Document]:
    return english_text.corpus("wikigold/all") + english_text.corpus("uner-ewt/dev")


def names() -> Iterator[str]:
    model = nner_jax.load(MODEL.value)
    as_written = _gold()
    for name, change in _CASES.items():
        gold = [recased(document, change) for document in as_written]
        ours = model.predict([document.text for document in gold])
        theirs = labelled(f"peer-{name}", gold, Path(RUNS.value), PEER)
        yield table_row(name, f1(gold, ours), f1(gold, theirs))


def curve() -> Iterator[str]:
    gold = _gold()
    for every in (16, 4, 1):
        model = nner_jax.load(build(Path(RUNS.value), every) if every > 1 else MODEL.value)
        found = model.predict([document.text for document in gold])
        yield table_row(f"1/{every}", f1(gold, found))


def agreement() -> Iterator[str]:
    """On the half of the held-out text that did not serve as dev."""
    teacher = labelled("held_out", english_text.held_out(), Path(RUNS.value))[1::2]
    found = nner_jax.load(MODEL.value).predict([document.text for document in teacher])
    outer = [with_depth(document, is_inner=False) for document in found]
    ours = nner_jax.evaluate(teacher, predictions=outer)
    peers = labelled("peer-held_out", teacher, Path(RUNS.value), PEER)
    theirs = nner_jax.evaluate(teacher, predictions=peers)
    for label, scores in [("all", ours), *ours["by_label"].items()]:
        other = theirs["by_label"].get(label, theirs)
        yield table_row(label, scores["gold"], percent(scores["f1"], 0), percent(other["f1"], 0))


def nested() -> Iterator[str]:
    """GUM marks every mention, so its names are taken to be those in capitals."""

    def is_proper(entity: Entity) -> bool:
        return all(word[0].isupper() or word in ("of", "for") for word in entity.text.split())

    def inner_names(document: Document) -> Document:
        proper = tuple(filter(is_proper, as_three(document).entities))
        return with_depth(Document(document.text, proper), is_inner=True)

    gold = nner_jax.read(["gum:dev", "gum:test"])
    found = nner_jax.load(MODEL.value).predict([document.text for document in gold])
    report = nner_jax.evaluate(
        list(map(inner_names, gold)), predictions=list(map(inner_names, found))
    )
    scores = ", ".join(f"{key} {report[key]:.1%}" for key in ("precision", "recall", "f1"))
    yield f"{report['gold']} inner names: {scores}"


def speed() -> Iterator[str]:
    """In seconds of the processor, warm. Run it on one core, with nothing beside it."""
    texts = english_text.wikipedia(60_000)
    source = Path(RUNS.value, "speed.text.jsonl")
    target = Path(RUNS.value, "speed.jsonl")
    write_documents(texts, str(source), "jsonl", Notes())
    model = nner_jax.load(MODEL.value)
    model.warm_up()
    words = sum(len(document.text.split()) for document in texts)
    for _ in range(3):
        target.unlink(missing_ok=True)
        theirs = float(in_spacy("spacy_labels.py", PEER, source, target))
        started = time.process_time()
        model.predict([document.text for document in texts])
        ours = time.process_time() - started
        yield f"{words / ours:.0f} words/s against {words / theirs:.0f}: {theirs / ours:.2f} times"


def start() -> Iterator[str]:
    gains = []
    for field in FIELDS:
        scratch = _trained_on(field, "scratch", init_from="")
        started = _trained_on(field, "started", init_from=MODEL.value)
        gains.append(started - scratch)
        yield table_row(field, percent(scratch), percent(started))
    yield f"mean gain: {percent(statistics.mean(gains))}"


def _trained_on(field: str, name: str, init_from: str) -> float:
    """The test F1 of a model for one of CrossNER's fields."""
    overrides = {
        "data.train": english_text.corpus(f"crossner/{field}-train"),
        "data.dev": english_text.corpus(f"crossner/{field}-dev")[:100],
        "data.test": english_text.corpus(f"crossner/{field}-test"),
        "init_from": init_from,
        "batch.row_length": 128,
        "train.eval_every": 1000,
    }
    return nner_jax.train("custom", Path(RUNS.value, f"{field}-{name}"), overrides)["test"]["f1"]


if __name__ == "__main__":
    run_parts(names, agreement, nested, speed, start, curve)


def outermost_of_three(documents: Iterable[Document]) -> list[Document]:
    return [as_three(with_depth(document, is_inner=False)) for document in documents]
