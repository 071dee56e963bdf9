"""Another tool's predictions, from the files in `teacher`, as a source."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from nner_jax.batching import Labels, Targets
from nner_jax.batching.targets import soft_labels_in, soft_targets
from nner_jax.config import Config
from nner_jax.config.entries import listed, source_names
from nner_jax.config.schema import Entry, Sources
from nner_jax.core.coverage import coverage_of
from nner_jax.core.document import Document, count_entities
from nner_jax.core.errors import InputError
from nner_jax.sources.annotations import Annotations
from nner_jax.sources.base import PREDICTED_BUDGET
from nner_jax.sources.copies import without_copies
from nner_jax.sources.splits import read_entries
from nner_jax.sources.teachers import teaching_models
from nner_jax.storage.rules import Rules
from nner_jax.text import Words

log = logging.getLogger(__name__)


class Predictions(Annotations):
    """Entities whose scores are probabilities."""

    budget = PREDICTED_BUDGET

    @classmethod
    def beyond(
        cls, annotated: Sequence[Document], predicted: Sequence[Document], name: str, rules: Rules
    ) -> "Predictions":
        """The predictions, less the sentences that are annotated."""
        kept = without_copies(predicted, annotated)
        entities = count_entities(kept)
        if not entities:
            raise InputError(f"{name}: it has no entities beyond the text of the annotated data.")
        left_out = count_entities(predicted) - entities
        log.info("%s: %d entities, without %d in annotated sentences", name, entities, left_out)
        return cls(kept, name, replace(rules, combinations=True), as_given=predicted)

    def labelled_spans(
        self, documents: Sequence[Document], words: Words, labels: Labels
    ) -> Targets:
        soft_labels = [soft_labels_in(document, labels) for document in documents]
        return soft_targets(words, documents, soft_labels, labels)


def read_predictions(config: Config) -> list[Document]:
    """The files in `teacher`. Each covers the labels that it has, unless it lists others."""
    models = teaching_models(config)
    entries = [
        entry
        for entry in listed(config.teacher)
        if (entry.path if isinstance(entry, Entry) else entry) not in models
    ]
    groups: list[Sources] = [(entry,) for entry in entries if not isinstance(entry, Document)]
    if in_memory := tuple(entry for entry in entries if isinstance(entry, Document)):
        groups.append(in_memory)
    predicted: list[Document] = []
    for group in groups:
        documents = read_entries(group, "teacher", config.data)
        _check_scores(documents, ", ".join(source_names(group)))
        coverage = coverage_of(documents[0])
        coverage = replace(coverage, labels=coverage.labels or Labels.of(documents).names)
        predicted += map(coverage.attached_to, documents)
    return predicted


def _check_scores(documents: Sequence[Document], name: str) -> None:
    for document in documents:
        for entity in document.entities:
            if not 0 <= (entity.score or 0) <= 1:
                raise InputError(
                    f"{name} (teacher): {entity.text!r} has the score {entity.score}, but a score "
                    "must be a probability, from 0 to 1."
                )
