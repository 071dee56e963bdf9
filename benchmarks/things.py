"""Measures groups and links. docs/names.md has the figures.

python -m benchmarks.things [PART ...] [--split=test]

The parts are groups, links, raw_text and speed. They need english/ and linking/ in
NNER_DATA_DIR. Run speed on one core, with nothing beside it.
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from absl import flags

import nner_jax
from benchmarks.running import data, peak_bytes, percent, run_parts, table_row
from nner_jax import Document, Entity
from nner_jax.names.groups import canonical_names
from nner_jax.names.linking import linked
from nner_jax.names.loading import load_vocabulary
from nner_jax.names.vocabulary import Vocabulary
from nner_jax.scoring.tallies import Counts

SPLIT = flags.DEFINE_string("split", "test", "of BC5CDR")
MESH = [data("linking/mesh-diseases.tsv.gz"), data("linking/mesh-chemicals.tsv.gz")]


def groups() -> Iterator[str]:
    """Pairs of mentions of people and organisations whose names differ in more than case."""
    counts = Counts()
    with gzip.open(data("english/redocred/dev-groups.jsonl.gz")) as lines:
        records = list(map(json.loads, lines))
    for record in records:
        text = record["text"]
        marks = [mark for mark in record["entities"] if mark["label"] != "LOC"]
        entities = [
            Entity(mark["start"], mark["end"], mark["label"], text[mark["start"] : mark["end"]])
            for mark in marks
        ]
        names = canonical_names(Document(text), entities)
        for one, other in combinations(range(len(marks)), 2):
            if entities[one].text.lower() != entities[other].text.lower():
                is_gold = marks[one]["group"] == marks[other]["group"]
                is_found = names[one] == names[other]
                counts.gold += is_gold
                counts.predicted += is_found
                counts.correct += is_gold and is_found
    yield _row("groups", counts)


def links() -> Iterator[str]:
    """On gold mentions."""
    gold = nner_jax.read(data(f"linking/bc5cdr-{SPLIT.value}.jsonl.gz"))
    training = data("linking/bc5cdr-train.jsonl.gz")
    for name, lists in {"MeSH": MESH, "MeSH and training mentions": [*MESH, training]}.items():
        vocabulary = _vocabulary(lists)
        found = [
            linked(text, [replace(entity, kb_id=None) for entity in text.entities], vocabulary)
            for text in gold
        ]
        yield from _link_rows(name, gold, found, vocabulary)


def raw_text() -> Iterator[str]:
    gold = nner_jax.read(data(f"linking/bc5cdr-{SPLIT.value}.jsonl.gz"))
    found = nner_jax.load("biomedical").predict(
        gold, overlap="flat", labels=["Disease", "Chemical"], link=MESH
    )
    yield from _link_rows("raw text", gold, [text.entities for text in found], _vocabulary(MESH))


def speed() -> Iterator[str]:
    """Whole commands, in seconds of the clock."""
    flags_of_mesh = [f"--link={path}" for path in MESH]
    abstracts = [f"--input={data(f'linking/bc5cdr-{split}.jsonl.gz')}" for split in ("dev", "test")]
    with tempfile.TemporaryDirectory() as folder:
        one = Path(folder, "one.txt")
        one.write_text("Gout")
        predict = ["predict", "--model=biomedical", *abstracts]
        for name, command in (
            ("no vocabulary", ["convert", f"--input={one}"]),
            ("ready", ["convert", f"--input={one}", *flags_of_mesh]),
            ("ready, cached", ["convert", f"--input={one}", *flags_of_mesh]),
            ("predict, compiling", predict),
            ("predict", predict),
            ("predict --link", [*predict, *flags_of_mesh]),
        ):
            started = time.perf_counter()
            process = subprocess.Popen(
                [sys.executable, "-m", "nner_jax.main", *command, f"--output={folder}/out.jsonl"],
                env=os.environ | {"NNER_CACHE_DIR": folder},
                stderr=subprocess.DEVNULL,
            )
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0
            seconds = time.perf_counter() - started
            yield table_row(name, f"{seconds:.1f} s", f"{peak_bytes(usage) / 1e6:.0f} MB")


def _vocabulary(lists: Sequence[Path]) -> Vocabulary:
    vocabulary = load_vocabulary(lists)
    assert vocabulary
    return vocabulary


def _link_rows(
    name: str, gold: Sequence[Document], found: Sequence[Sequence[Entity]], vocabulary: Vocabulary
) -> Iterator[str]:
    """Recall is over the mentions whose id the vocabulary has."""
    searches = vocabulary.searches.values()
    known = {thing.kb_id for search in searches for thing in search.section.things}
    for label in ("Disease", "Chemical"):
        counts = Counts()
        for document, entities in zip(gold, found, strict=True):
            expected = {link for link in _links(document.entities, label) if link[1] in known}
            given = _links(entities, label)
            counts.gold += len(expected)
            counts.predicted += len(given)
            counts.correct += len(expected & given)
        yield _row(f"{name}: {label}", counts)


def _links(entities: Sequence[Entity], label: str) -> set[tuple[object, str]]:
    return {
        (entity.span, entity.kb_id) for entity in entities if entity.kb_id and entity.label == label
    }


def _row(name: str, counts: Counts) -> str:
    return table_row(name, *map(percent, (counts.precision, counts.recall, counts.f1)))


if __name__ == "__main__":
    run_parts(groups, links, raw_text, speed)
