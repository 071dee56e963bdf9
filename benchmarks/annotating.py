"""Measures `suggest` against random choice, and `audit` on planted slips. The same command resumes.

python -m benchmarks.annotating [suggest] [audit] [--workdir=runs/tables]
"""

import dataclasses
import json
import random
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile
from pathlib import Path

from absl import app

import nner_jax
from benchmarks.accuracy import WORKDIR
from benchmarks.recipes.building import data
from nner_jax import Document, Entity, commands
from nner_jax.config import resolve
from nner_jax.files import as_path
from nner_jax.formats import Reading, write_documents
from nner_jax.inference.suggestions import most_instructive
from nner_jax.notes import Notes
from nner_jax.process import collect_garbage_seldom, keep_freed_memory
from nner_jax.text import count_words, split_words
from nner_jax.training.annotations import Annotations
from nner_jax.training.experiment import Experiment
from nner_jax.training.holdout import sentences_of
from nner_jax.training.loop import fit
from nner_jax.training.origin import Origin

BUDGETS = (3000, 4500, 6750, 10_125)  # Words. Each is a third less than the next.
SEEDS = 3
# Every round has the same shapes, so its step is compiled only once.
ROUND = {"batch.row_length": 64, "batch.rows": 8, "head.max_span_length": 10}
ROUND |= {"train.max_steps": 200}
AUDIT = {"init_from": "genia", "data.folds": 3, "train.max_steps": 500}
SLIP_SHARE = 0.05


def suggest() -> Iterator[str]:
    corpora = {
        "BC5CDR": ("genia", data("bc5cdr/train.tsv.gz"), data("bc5cdr/test.tsv.gz")),
        "LitBank": ("english", "litbank:train", "litbank:test"),
    }
    for name, (start, train, test) in corpora.items():
        pool = [x for each in nner_jax.read(train) for x in sentences_of(each)]
        pool, gold = [x for x in pool if count_words(x.text) <= 64], nner_jax.read(test)
        for way in ("random", "suggest"):
            curves = [list(_loop(name, start, pool, gold, way, seed)) for seed in range(SEEDS)]
            cells = (
                f"{statistics.mean(x):.1f} ({min(x):.1f} to {max(x):.1f})"
                for x in zip(*curves, strict=True)
            )
            yield f"| {name}, {way} | {' | '.join(cells)} |"


def _loop(
    name: str, start: str, pool: list[Document], gold: list[Document], way: str, seed: int
) -> Iterator[float]:
    """Test F1 at each budget. Both ways begin with the same random sentences."""
    ranked, chosen = random.Random(seed).sample(pool, len(pool)), list[Document]()
    by_text = {each.text: each for each in pool}
    for budget in BUDGETS:
        taken = {each.text for each in chosen}
        chosen += [each for each in ranked if each.text not in taken]
        totals = accumulate(count_words(each.text) for each in chosen)
        chosen = chosen[: len(list(takewhile(budget.__ge__, totals)))]
        own = "first" if budget == BUDGETS[0] else way
        folder = as_path(WORKDIR.value) / f"{name}-{own}-{budget}-{seed}"
        if not (folder / "model").exists():
            config = resolve("custom", ROUND | {"init_from": start, "seed": seed})
            fit(Experiment(config, [Annotations(chosen)], Origin(config)), folder)
        model = nner_jax.load(folder / "model")
        yield 100 * model.score(gold)["f1"]
        if way == "suggest" and budget < BUDGETS[-1]:
            bare = (dataclasses.replace(each, entities=()) for each in pool)
            ranked = [by_text[each.text] for each in most_instructive(model, bare, budget // 10)]


def with_slips(documents: Sequence[Document]) -> tuple[list[Document], dict[tuple, str]]:
    """The documents, and the kind of each slip by its document and the keys that it touches."""
    draw, slips, changed = random.Random(0), {}, []
    labels = sorted({entity.label for each in documents for entity in each.entities})
    for document in documents:
        text, entities = document.text, list(document.entities)
        _, starts, ends = split_words(text)
        for entity in (each for each in document.entities if draw.random() < SLIP_SHARE):
            kind = draw.choice(["missing", "spurious", "mistyped", "misplaced"])
            free = [
                (start, end)
                for start, end in zip(starts, ends, strict=True)
                if text[start:end].isalpha()
                and all(end <= e.start or e.end <= start for e in (*entities, *document.entities))
            ]
            near = [(min(a, entity.start), max(b, entity.end)) for a, b in free]
            near = [x for x in near if count_words(text[slice(*x)]) == count_words(entity.text) + 1]
            if not (spans := {"spurious": free, "misplaced": near}.get(kind, [entity.key[:2]])):
                continue
            label = draw.choice([x for x in labels if (x == entity.label) != (kind == "mistyped")])
            span = draw.choice(spans)
            gone = [entity] * (kind != "spurious")
            new = [Entity(*span, label, text[slice(*span)])] * (kind != "missing")
            entities = [each for each in entities if each not in gone] + new
            slips |= {(document.id, *each.key): kind for each in gone + new}
        changed.append(dataclasses.replace(document, entities=tuple(entities)))
    return changed, slips


def audit() -> Iterator[str]:
    documents, slips = with_slips(nner_jax.read(data("bc5cdr/train.tsv.gz")))
    source, output = (Path(WORKDIR.value, f"{name}.jsonl") for name in ("slips", "audit"))
    write_documents(documents, str(source), "jsonl", Notes())
    commands.audit([str(source)], Reading(), AUDIT, str(output), "custom", f"{WORKDIR.value}/audit")
    found = []
    for line in map(json.loads, output.read_text().splitlines()):
        sides = filter(None, (line["gold"], line["predicted"]))
        keys = ((line["id"], x["start"], x["end"], x["label"]) for x in sides)
        found.append(next((slips[key] for key in keys if key in slips), "none"))
    for count in (100, 300, len(found)):
        yield f"slips among the first {count} lines: {dict(Counter(found[:count]))}"


def main(argv: Sequence[str]) -> None:
    keep_freed_memory()
    collect_garbage_seldom()
    Path(WORKDIR.value).mkdir(parents=True, exist_ok=True)
    parts = {"suggest": suggest, "audit": audit}
    for name in argv[1:] or parts:
        for line in parts[name]():
            print(line, flush=True)


if __name__ == "__main__":
    app.run(main)
