"""Scores the model `english` against en_core_web_lg. The same command resumes.

python -m benchmarks.recipes.english_scores --spacy=PYTHON [PART ...] [--model=english]

The parts are names, agreement, inner, speed, start and curve.
"""

import dataclasses
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from absl import app, flags

import nner_jax
from benchmarks.recipes import english_text
from benchmarks.recipes.building import RUNS
from benchmarks.recipes.english import build, headline, in_spacy, labelled, recased
from benchmarks.recipes.inner_names import bare
from nner_jax import Document, Entity
from nner_jax.formats import write_documents
from nner_jax.marking import Marking
from nner_jax.nesting import inner
from nner_jax.notes import Notes
from nner_jax.process import collect_garbage_seldom, keep_freed_memory

MODEL = flags.DEFINE_string("model", "english", "the model to score")
PEER = "en_core_web_lg"
FIELDS = ("ai", "literature", "music", "politics", "science")
_THREE = Marking(
    (
        *(("PERSON", "PER"), ("GPE", "LOC"), ("FAC", "LOC")),
        *(("person", "PER"), ("place", "LOC"), ("organization", "ORG")),
    ),
    ("PER", "ORG", "LOC"),
)


def outermost(document: Document, is_outer: bool = True) -> Document:
    covered = inner(document.entities, document.entities)
    kept = tuple(e for e in document.entities if (e.key not in covered) == is_outer)
    return dataclasses.replace(document, entities=kept)


def as_three(document: Document) -> Document:
    """People, organisations and places, without an article or a possessive."""
    spans = {(*bare(e), e.label) for e in _THREE.relabelled(document).entities}
    return Document(document.text, tuple(Entity(*x, document.text[x[0] : x[1]]) for x in spans))


def f1(gold: Sequence[Document], found: Sequence[Document], view: Callable) -> float:
    return 100 * nner_jax.evaluate(list(map(view, gold)), predictions=list(map(view, found)))["f1"]


def _gold() -> list[Document]:
    return english_text.corpus("wikigold/all") + english_text.corpus("uner-ewt/dev")


def names() -> Iterator[str]:
    model, gold = nner_jax.load(MODEL.value), _gold()
    for name, change in {
        "as written": str,
        "lower": str.lower,
        "capitals": str.upper,
        "headline": headline,
    }.items():
        own = [recased(document, change) for document in gold]
        ours = model.predict([document.text for document in own])
        theirs = labelled(f"peer-{name}", own, Path(RUNS.value), PEER)
        scores = (f1(own, x, lambda each: as_three(outermost(each))) for x in (ours, theirs))
        yield f"| {name} | {' | '.join(f'{score:.1f}' for score in scores)} |"


def curve() -> Iterator[str]:
    gold = _gold()
    for every in (16, 4, 1):
        model = nner_jax.load(build(Path(RUNS.value), every) if every > 1 else MODEL.value)
        found = model.predict([document.text for document in gold])
        yield f"| 1/{every} | {f1(gold, found, lambda each: as_three(outermost(each))):.1f} |"


def agreement() -> Iterator[str]:
    """On the half of the held-out text that did not serve as dev."""
    teacher = labelled("held_out", english_text.held_out(), Path(RUNS.value))[1::2]
    ours = list(map(outermost, nner_jax.load(MODEL.value).predict([x.text for x in teacher])))
    theirs = labelled("peer-held_out", teacher, Path(RUNS.value), PEER)
    reports = [nner_jax.evaluate(teacher, predictions=found) for found in (ours, theirs)]
    for label, scores in [("all", reports[0]), *reports[0]["by_label"].items()]:
        other = reports[1]["by_label"].get(label, reports[1])
        yield f"| {label} | {scores['gold']} | {100 * scores['f1']:.0f} | {100 * other['f1']:.0f} |"


def inner_names() -> Iterator[str]:
    """GUM marks every mention, so its names are taken to be those in capitals."""

    def proper(document: Document) -> Document:
        words = (
            (e, [x for x in e.text.split() if x not in ("of", "for")])
            for e in as_three(document).entities
        )
        kept = tuple(e for e, own in words if all(word[0].isupper() for word in own))
        return outermost(Document(document.text, kept), is_outer=False)

    gold = nner_jax.read(["gum:dev", "gum:test"])
    found = nner_jax.load(MODEL.value).predict([document.text for document in gold])
    report = nner_jax.evaluate(list(map(proper, gold)), predictions=list(map(proper, found)))
    yield f"{report['gold']} inner names: " + ", ".join(
        f"{x} {report[x]:.1%}" for x in ("precision", "recall", "f1")
    )


def speed() -> Iterator[str]:
    """In seconds of the processor, warm. Run it on one core, with nothing beside it."""
    texts, source = english_text.wikipedia(60_000), Path(RUNS.value, "speed.text.jsonl")
    write_documents(texts, str(source), "jsonl", Notes())
    model = nner_jax.load(MODEL.value)
    model.warm_up()
    words = sum(len(document.text.split()) for document in texts)
    for _ in range(3):
        (target := source.with_name("speed.jsonl")).unlink(missing_ok=True)
        theirs, started = (
            float(in_spacy("spacy_labels.py", PEER, source, target)),
            time.process_time(),
        )
        model.predict([document.text for document in texts])
        ours = time.process_time() - started
        yield f"{words / ours:.0f} words/s against {words / theirs:.0f}: {theirs / ours:.2f} times"


def start() -> Iterator[str]:
    gains = []
    for field in FIELDS:
        train, dev, test = (
            english_text.corpus(f"crossner/{field}-{x}") for x in ("train", "dev", "test")
        )
        splits = {
            "data.train": train,
            "data.dev": dev[:100],
            "data.test": test,
            "batch.row_length": 128,
        }
        scores = [
            100
            * nner_jax.train(
                "custom",
                Path(RUNS.value, f"{field}-{name}"),
                splits | own | {"train.eval_every": 1000},
            )["test"]["f1"]
            for name, own in {"scratch": {}, "started": {"init_from": MODEL.value}}.items()
        ]
        gains.append(scores[1] - scores[0])
        yield f"| {field} | {scores[0]:.1f} | {scores[1]:.1f} |"
    yield f"mean gain: {statistics.mean(gains):.1f}"


def main(argv: Sequence[str]) -> None:
    keep_freed_memory()
    collect_garbage_seldom()
    parts = {
        "names": names,
        "agreement": agreement,
        "inner": inner_names,
        "speed": speed,
        "start": start,
        "curve": curve,
    }
    for name in argv[1:] or parts:
        for line in parts[name]():
            print(line, flush=True)


if __name__ == "__main__":
    app.run(main)
