"""Measures `suggest` against random choice, and `audit` on planted slips. The same command resumes.

python -m benchmarks.annotating [suggest] [audit] [--workdir=runs/tables]
"""

import json
import random
import statistics
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain
from pathlib import Path

import nner_jax
from benchmarks.running import WORKDIR, data, run_parts, table_row
from nner_jax.cli import training_commands
from nner_jax.config import resolve
from nner_jax.core.document import Document, Entity, Span, labels_in
from nner_jax.core.notes import Notes
from nner_jax.evaluation.judging import score
from nner_jax.formats import Reading
from nner_jax.formats.writers.choosing import write_documents
from nner_jax.pipeline.loading import load_pipeline
from nner_jax.sources.annotations import Annotations
from nner_jax.storage.input_models import find_input_model
from nner_jax.system.paths import as_path
from nner_jax.text import count_words, split_words
from nner_jax.text.dividing import sentences_of
from nner_jax.training.experiment import Experiment
from nner_jax.training.initial_model import InitialModel
from nner_jax.training.loop import fit
from nner_jax.workflows.suggest import most_instructive

BUDGETS = (3000, 4500, 6750, 10_125)  # Words. Each is a third less than the next.
SEEDS = 3
# Every round has the same shapes, so its step is compiled only once.
ROUND = {
    "batch.row_length": 64,
    "batch.rows": 8,
    "head.max_span_length": 10,
    "train.max_steps": 200,
}
AUDIT = {"init_from": "genia", "data.folds": 3, "train.max_steps": 500}
SLIP_SHARE = 0.05
Slips = dict[tuple[object, ...], str]  # The kind of each, by a document's id and an entity's key.


def suggest() -> Iterator[str]:
    corpora = {
        "BC5CDR": ("genia", data("bc5cdr/train.tsv.gz"), data("bc5cdr/test.tsv.gz")),
        "LitBank": ("english", "litbank:train", "litbank:test"),
    }
    for name, (start, train, test) in corpora.items():
        sentences = chain.from_iterable(map(sentences_of, nner_jax.read(train)))
        pool = [sentence for sentence in sentences if count_words(sentence.text) <= 64]
        gold = nner_jax.read(test)
        for way in ("random", "suggest"):
            curves = [list(_loop(name, start, pool, gold, way, seed)) for seed in range(SEEDS)]
            cells = [
                f"{statistics.mean(scores):.1f} ({min(scores):.1f} to {max(scores):.1f})"
                for scores in zip(*curves, strict=True)
            ]
            yield table_row(f"{name}, {way}", *cells)


def _loop(
    name: str, start: str, pool: list[Document], gold: list[Document], way: str, seed: int
) -> Iterator[float]:
    """Test F1 at each budget. Both ways begin with the same random sentences."""
    ranked = random.Random(seed).sample(pool, len(pool))
    by_text = {sentence.text: sentence for sentence in pool}
    annotated: list[Document] = []
    for budget in BUDGETS:
        taken = {sentence.text for sentence in annotated}
        annotated += [sentence for sentence in ranked if sentence.text not in taken]
        totals = list(accumulate(count_words(sentence.text) for sentence in annotated))
        annotated = annotated[: bisect_right(totals, budget)]
        stage = "first" if budget == BUDGETS[0] else way
        folder = as_path(WORKDIR.value) / f"{name}-{stage}-{budget}-{seed}"
        if not (folder / "model").exists():
            config = resolve("custom", ROUND | {"init_from": start, "seed": seed})
            initial = InitialModel(find_input_model(start, "init_from", folder), config.encoder)
            fit(Experiment(config, [Annotations(annotated)], initial), folder)
        pipeline = load_pipeline([folder / "model"])
        yield 100 * score(pipeline, gold)["f1"]
        if way == "suggest" and budget < BUDGETS[-1]:
            bare = (replace(sentence, entities=()) for sentence in pool)
            picked = most_instructive(pipeline, bare, budget // 10)
            ranked = [by_text[sentence.text] for sentence in picked]


def with_slips(documents: Sequence[Document]) -> tuple[list[Document], Slips]:
    draw = random.Random(0)
    labels = sorted(labels_in(documents))
    slips: Slips = {}
    changed = []
    for document in documents:
        entities = list(document.entities)
        for entity in document.entities:
            if draw.random() >= SLIP_SHARE:
                continue
            kind = draw.choice(["missing", "spurious", "mistyped", "misplaced"])
            spans = _places_for(kind, entity, document.text, [*entities, *document.entities])
            if not spans:
                continue
            others = [label for label in labels if label != entity.label]
            label = draw.choice(others if kind == "mistyped" else [entity.label])
            start, end = draw.choice(spans)
            if kind != "spurious":
                entities.remove(entity)
                slips[document.id, *entity.key] = kind
            if kind != "missing":
                entities.append(Entity(start, end, label, document.text[start:end]))
                slips[document.id, start, end, label] = kind
        changed.append(replace(document, entities=tuple(entities)))
    return changed, slips


def _places_for(kind: str, entity: Entity, text: str, taken: Sequence[Entity]) -> list[Span]:
    """The spans that a slip of this kind may give its new entity."""
    if kind in ("missing", "mistyped"):
        return [entity.span]
    free_words = [
        (start, end)
        for word, start, end in zip(*split_words(text), strict=True)
        if word.isalpha() and all(end <= other.start or other.end <= start for other in taken)
    ]
    if kind == "spurious":
        return free_words
    longer = [(min(start, entity.start), max(end, entity.end)) for start, end in free_words]
    one_more = count_words(entity.text) + 1
    return [(start, end) for start, end in longer if count_words(text[start:end]) == one_more]


def audit() -> Iterator[str]:
    documents, slips = with_slips(nner_jax.read(data("bc5cdr/train.tsv.gz")))
    source = f"{WORKDIR.value}/slips.jsonl"
    output = f"{WORKDIR.value}/audit.jsonl"
    write_documents(documents, source, "jsonl", Notes())
    training_commands.audit([source], Reading(), AUDIT, output, workdir=f"{WORKDIR.value}/audit")
    found = []
    for line in map(json.loads, Path(output).read_text().splitlines()):
        sides = filter(None, (line["gold"], line["predicted"]))
        keys = ((line["id"], side["start"], side["end"], side["label"]) for side in sides)
        found.append(next((slips[key] for key in keys if key in slips), "none"))
    for count in (100, 300, len(found)):
        yield f"slips among the first {count} lines: {dict(Counter(found[:count]))}"


if __name__ == "__main__":
    run_parts(suggest, audit)
