"""Tells a label that a file's annotators did not mark from one that its text does not hold."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from nner_jax.core.coverage import coverage_of
from nner_jax.core.document import Document
from nner_jax.core.errors import first_few
from nner_jax.formats.origins import FileDocuments

log = logging.getLogger(__name__)
EXPECTED = 4  # Entities. Chance leaves a file without any of so many once in fifty times.


def with_inferred_coverage(files: Sequence[FileDocuments]) -> list[Document]:
    """All their documents. A file that lacks a label which another often has says nothing of it.

    A file without any entities is taken at its word, and so is one that lists its labels.
    """
    counts = [_label_counts(file.documents) for file in files]
    sizes = [sum(len(document.text) for document in file.documents) for file in files]
    rates: dict[str, float] = {}  # For each label, the highest of any file that often has it.
    for in_file, size in zip(counts, sizes, strict=True):
        for label, count in in_file.items():
            if count >= EXPECTED:
                rates[label] = max(count / size, rates.get(label, 0))
    covered: list[Document] = []
    for (name, documents), in_file, size in zip(files, counts, sizes, strict=True):
        expected = (label for label in rates if rates[label] * size >= EXPECTED)
        absent = sorted(label for label in expected if not in_file[label])
        covered += _without_a_say_on(absent, documents, name) if in_file else documents
    return covered


def _label_counts(documents: Sequence[Document]) -> Counter[str]:
    return Counter(entity.label for document in documents for entity in document.entities)


def _without_a_say_on(
    labels: Sequence[str], documents: Sequence[Document], name: str
) -> Sequence[Document]:
    coverage = coverage_of(documents[0])
    absent = [label for label in labels if coverage.covers(label)]
    if coverage.labels or not absent:
        return documents
    log.info("%s has no %s, and is taken to say nothing of that", name, first_few(absent))
    # The documents have their new labels, so renaming now only says what is not covered.
    uncovered = {old for old, _ in coverage.rename if not coverage.covers(old)}.union(absent)
    coverage = replace(coverage, rename=tuple((label, "") for label in sorted(uncovered)))
    return list(map(coverage.attached_to, documents))
