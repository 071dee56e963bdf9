"""Builds the model `biomedical`, from corpora that each mark some of its labels. It resumes.

python -m benchmarks.recipes.biomedical --output=DIR [--runs=runs]
python -m benchmarks.recipes.biomedical [--runs=runs]    # Scores it, and a model for each corpus.
"""

import dataclasses
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import nner_jax
from benchmarks.recipes.building import run, with_entities
from benchmarks.running import data, percent, table_row
from nner_jax import Document
from nner_jax.core.relabelling import Relabelling
from nner_jax.sources.copies import without_copies
from nner_jax.system.paths import PathLike

PRETRAINING_STEPS = 3000
STEPS = 5500
SINGLE_STEPS = 1000  # Of a model for one corpus.
SETTINGS = {
    "public_data": True,
    "encoder.input_dropout": 0.3,
    "encoder.rare_word_dropout": 0.2,
    "encoder.spelling_dropout": 0.1,
    "encoder.precision": "bfloat16",
    "head.max_span_length": 10,
    "batch.row_length": 64,
    "batch.rows": 24,
    "overlap": "nested",
    "train.eval_every": 2000,
}
_ANATOMY = dict.fromkeys(
    """Anatomical_system Cellular_component Developing_anatomical_structure Organ Tissue
    Immaterial_anatomical_entity Multi-tissue_structure Organism_subdivision
    Organism_substance""".split(),
    "Anatomy",
)
_GENES = {"Gene_or_gene_product": "Gene"}
# What users would not call a name, though a corpus does.
_TOO_GENERAL = re.compile(
    r"(?i)(disease|disorder|syndrome|patient|animal|individual|organism|person|wom[ae]n|m[ae]n)s?"
)


class Corpus(NamedTuple):
    name: str
    splits: Sequence[str]  # To train on.
    labels: Sequence[str]
    rename: dict[str, str] = {}  # noqa: RUF012
    weight: float = 1
    partial: bool | str = False

    def read(self, *splits: str) -> list[Document]:
        paths = [data(f"biomedical/{self.name}/{split}.jsonl.gz") for split in splits]
        documents = nner_jax.read(paths)
        relabelling = Relabelling(tuple(self.rename.items()), tuple(self.labels))
        if "Anatomy" in self.labels:
            documents = _with_sites(documents)
        return [_specific(relabelling.relabelled(document)) for document in documents]


MEASURED = (
    Corpus("bc5cdr", ["traindev"], ["Chemical", "Disease"], weight=2),
    Corpus("nlmgene", ["train"], ["Gene"], {"FamilyName": "Gene"}, weight=2),
    Corpus("linnaeus", ["train"], ["Species"], weight=0.4),
    Corpus("anatem", ["train", "devel"], ["Anatomy", "Cell"], _ANATOMY),
)
OTHERS = (
    Corpus("drugprot", ["test"], ["Gene", "Chemical"], weight=0.4),
    Corpus("nlmchem", ["test"], ["Chemical"], weight=0.15),
    Corpus(
        "bionlp13cg",
        ["train", "devel", "test"],
        ["Gene", "Cell", "Anatomy"],
        _GENES | _ANATOMY,
        0.4,
    ),
    Corpus("bionlp13pc", ["train", "devel", "test"], ["Gene"], _GENES | {"Complex": "Gene"}, 0.4),
    Corpus(
        "craft",
        ["train", "dev", "test"],
        ["Disease", "Species"],
        {"MONDO": "Disease", "NCBITaxon": "Species"},
        0.15,
        "inside",
    ),
)


def _with_sites(documents: Sequence[Document]) -> list[Document]:
    """The organs that are marked alone elsewhere are marked inside cancers and lesions too."""
    parts = ("Organ", "Organism_subdivision", "Multi-tissue_structure", "Tissue")
    entities = (entity for document in documents for entity in document.entities)
    counts = Counter(entity.text.lower() for entity in entities if entity.label in parts)
    names = sorted((name for name in counts if counts[name] > 1), key=len, reverse=True)
    pattern = re.compile(rf"(?i)\b({'|'.join(map(re.escape, names))})\b(?= \w)")
    marked = []
    for document in documents:
        sites = [
            (*found.span(), "Organ")
            for entity in document.entities
            if entity.label in ("Cancer", "Pathological_formation")
            for found in pattern.finditer(document.text, entity.start, entity.end)
        ]
        marked.append(with_entities(document, sites))
    return marked


def _specific(document: Document) -> Document:
    entities = (entity for entity in document.entities if not _TOO_GENERAL.fullmatch(entity.text))
    return dataclasses.replace(document, entities=tuple(entities))


def _train(corpora: Sequence[Corpus], steps: int, runs: Path, name: str) -> Path:
    tests = [document for corpus in MEASURED for document in corpus.read("test")]
    entries = [
        {
            # The corpora share abstracts.
            "path": without_copies(corpus.read(*corpus.splits), tests),
            "labels": corpus.labels,
            "partial": corpus.partial,
            "weight": corpus.weight if len(corpora) > 1 else 1,
        }
        for corpus in corpora
    ]
    # Every twentieth document of the corpora that are measured is dev.
    dev = [entry | {"path": entry["path"][::20]} for entry in entries[: len(MEASURED)]]
    held = [document for entry in dev for document in entry["path"]]
    train = [entry | {"path": without_copies(entry["path"], held)} for entry in entries]
    sources = {"data.train": train, "data.dev": dev, "init_from": runs / "pretrained"}
    nner_jax.train("custom", runs / name, SETTINGS | sources | {"train.max_steps": steps})
    return runs / name


def build(runs: Path) -> Path:
    if not (runs / "pretrained/model").exists():
        text = [data("open-text"), data("biomedical/pmc-trials/text.txt.gz")]
        tests = [data(f"biomedical/{corpus.name}/test.jsonl.gz") for corpus in MEASURED]
        changes = {"train.max_steps": PRETRAINING_STEPS, "encoder.precision": "bfloat16"}
        nner_jax.pretrain(
            text, runs / "pretrained", changes | {"data.test": tests, "public_data": True}
        )
    return _train(MEASURED + OTHERS, STEPS, runs, "biomedical")


def predicted(corpus: Corpus, model: PathLike) -> list[Document]:
    """On bare text, for the corpus's labels. An inner name that it does not mark is wrong."""
    found = nner_jax.load(model).predict([document.text for document in corpus.read("test")])
    return list(map(Relabelling(labels=tuple(corpus.labels)).relabelled, found))


def measure(runs: Path) -> None:
    for corpus in MEASURED:
        if not (runs / corpus.name / "results.json").exists():
            _train([corpus], SINGLE_STEPS, runs, corpus.name)
        ours, alone = (predicted(corpus, model) for model in ("biomedical", runs / corpus.name))
        report = nner_jax.evaluate(corpus.read("test"), predictions=ours, baseline=alone)
        other = report["baseline"]
        figures = [report[key] for key in ("precision", "recall", "f1")]
        figures += [other["f1"], *other["difference_interval"]]
        print(table_row(corpus.name, *map(percent, figures)), flush=True)


if __name__ == "__main__":
    run(build, measure)
