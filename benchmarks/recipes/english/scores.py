"""Scores the model `english` against en_core_web_lg. The same command resumes.

python -m benchmarks.recipes.english.scores --spacy=PYTHON [PART ...] [--model=english]

The parts are names, in_documents and nested; and with spaCy peer, agreement and speed.
"""

import dataclasses
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from absl import flags

import nner_jax
from benchmarks.recipes.building import RUNS, lines_of
from benchmarks.recipes.editing import headline, marked, recased, with_entities
from benchmarks.recipes.english import text as english_text
from benchmarks.recipes.english.inner_names import bare
from benchmarks.recipes.english.taught import in_spacy, labelled
from benchmarks.running import in_groups, percent, run_parts, table_row
from nner_jax import Document
from nner_jax.core.nesting import inner
from nner_jax.core.notes import Notes
from nner_jax.core.relabelling import Relabelling
from nner_jax.corpora.demo import parse_brackets
from nner_jax.formats import Reading, write_documents
from nner_jax.formats.checks import Source
from nner_jax.pipeline import Options, Pipeline
from nner_jax.pipeline.model import pipeline_of

MODEL = flags.DEFINE_string("model", "english", "the model to score")
PEER = "en_core_web_lg"
SENTENCES_OF_A_DOCUMENT = 20
_INNER_LABELS = {"L": "LOC", "O": "ORG"}
_NEW_NAMES = {"PERSON": "PER", "GPE": "LOC", "FAC": "LOC"}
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


def outermost_of_three(documents: Iterable[Document]) -> list[Document]:
    return [as_three(with_depth(document, is_inner=False)) for document in documents]


def f1(gold: Sequence[Document], found: Sequence[Document]) -> str:
    """Of the outermost people, organisations and places."""
    report = nner_jax.evaluate(outermost_of_three(gold), predictions=outermost_of_three(found))
    return percent(report["f1"])


def _gold() -> list[Document]:
    return english_text.corpus("wikigold/all") + english_text.corpus("uner-ewt/dev")


def names() -> Iterator[str]:
    model = nner_jax.load(MODEL.value)
    for name, change in _CASES.items():
        gold = [recased(document, change) for document in _gold()]
        yield table_row(name, f1(gold, model.predict([document.text for document in gold])))


def peer() -> Iterator[str]:
    for name, change in _CASES.items():
        gold = [recased(document, change) for document in _gold()]
        yield table_row(name, f1(gold, labelled(f"peer-{name}", gold, Path(RUNS.value), PEER)))


def in_documents() -> Iterator[str]:
    """The corpora have their sentences in order, but no articles, so runs of them stand in."""
    gold = [_joined(run) for run in in_groups(_gold(), SENTENCES_OF_A_DOCUMENT)]
    (predictor,) = pipeline_of(nner_jax.load(MODEL.value)).predictors
    found = []
    for is_on in (True, False):
        pipeline = Pipeline.of([dataclasses.replace(predictor, one_label=is_on)])
        found.append(outermost_of_three(pipeline.stream(gold, Options())))
    report = nner_jax.evaluate(outermost_of_three(gold), predictions=found[0], baseline=found[1])
    without = report["baseline"]
    yield table_row("one label for a name", percent(report["f1"]))
    yield table_row("without", percent(without["f1"]), f"p = {without['p_value']:.2g}")


def _joined(sentences: Sequence[Document]) -> Document:
    text = ""
    keys = []
    for sentence in sentences:
        keys += [entity.moved(len(text)).key for entity in sentence.entities]
        text += f"{sentence.text}\n\n"
    return marked(text, keys)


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
    """The places and organisations inside WikiGold's names, as nested_dev.txt has them."""
    lines = lines_of(Path(__file__).with_name("nested_dev.txt"))
    source = Source("nested_dev.txt", "", Reading())
    listed = (parse_brackets(name, source) for line in lines for name in line.split("; "))
    inside = {name.text: name.entities for name in listed}
    gold = []
    for document in english_text.corpus("wikigold/all"):
        keys = [
            (name.start + part.start, name.start + part.end, _INNER_LABELS[part.label])
            for name in document.entities
            for part in inside.get(name.text, ())
        ]
        gold.append(marked(document.text, keys))
    found = []
    for document in nner_jax.load(MODEL.value).stream(document.text for document in gold):
        entities = as_three(with_depth(document, is_inner=True)).entities
        found.append(
            marked(document.text, (entity.key for entity in entities if entity.label != "PER"))
        )
    report = nner_jax.evaluate(gold, predictions=found)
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


if __name__ == "__main__":
    run_parts(names, in_documents, nested, peer, agreement, speed)
