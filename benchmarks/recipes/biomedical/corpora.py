"""The corpora of `biomedical`, each of which marks some of its labels."""

import dataclasses
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import nner_jax
from benchmarks.recipes.editing import with_entities
from benchmarks.running import data
from nner_jax import Document
from nner_jax.core.relabelling import Relabelling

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
    files: str = "biomedical/{name}/{split}.jsonl.gz"

    def as_published(self, *splits: str) -> list[Document]:
        """Only the names of its labels are ours."""
        relabelling = Relabelling(tuple(self.rename.items()), tuple(self.labels))
        return list(map(relabelling.relabelled, self._documents(splits)))

    def _documents(self, splits: Sequence[str]) -> list[Document]:
        return nner_jax.read(
            [data(self.files.format(name=self.name, split=split)) for split in splits]
        )

    def read(self, *splits: str) -> list[Document]:
        documents = self._documents(splits)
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
NCBI = Corpus(
    "ncbi-disease", ["train"], ["Disease"], weight=1.2, files="linking/{name}-{split}.jsonl.gz"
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
