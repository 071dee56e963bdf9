"""The training, dev and test documents of a config."""

import hashlib
import json
import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from nner_jax.config import DataConfig
from nner_jax.config.entries import listed, source_names
from nner_jax.config.schema import SPLITS, Entry, Sources
from nner_jax.core.coverage import COMPLETE, coverage_of
from nner_jax.core.document import Document, count_entities, labels_in
from nner_jax.core.errors import InputError
from nner_jax.corpora import is_corpus_name, read_with_origins
from nner_jax.formats import Reading
from nner_jax.formats.checks import checked
from nner_jax.formats.origins import FileDocuments, by_file
from nner_jax.formats.reading import CHOICES
from nner_jax.sources.absent_labels import with_inferred_coverage
from nner_jax.sources.holdout import hold_out, hold_out_by_shuffle
from nner_jax.sources.scored_sentences import without_scored
from nner_jax.storage.rules import Rules

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Splits:
    train: Sequence[Document]
    dev: Sequence[Document]
    test: Sequence[Document]
    as_given: Sequence[Document] = ()  # Those that `train` is from, before any was divided.

    def fingerprints(self, rules: Rules) -> dict[str, str]:
        """What each split holds, wherever its files lie."""
        return {split: fingerprint(getattr(self, split), rules.heads) for split in SPLITS}


def load_splits(config: DataConfig, seed: int, rules: Rules = Rules()) -> Splits:
    """Reads the splits, and holds out a dev set if there is none. With folds, dev joins train."""
    given = read_entries(config.train, "data.train", config, infers_coverage=rules.guarded_splits)
    dev = read_entries(config.dev, "data.dev", config, labels_in(given))
    test = read_entries(config.test, "data.test", config, labels_in(given))
    if config.folds and dev:
        log.info("With data.folds, the %d documents of data.dev join data.train", len(dev))
        given += dev
        dev = []
    train = given
    if train and not dev and not config.folds:
        divide = hold_out if rules.stable_split else hold_out_by_shuffle
        train, dev = divide(train, config.dev_share, seed)
        log.info("No data.dev: holding out %d of %d documents", len(dev), len(train) + len(dev))
    if rules.guarded_splits:
        scored = []
        for sources, documents in (config.dev, dev), (config.test, test):
            if not (_are_named_corpora(config.train) and _are_named_corpora(sources)):
                scored += documents
        train = without_scored(train, scored)
    return Splits(train, dev, test, given)


def _are_named_corpora(sources: Sources) -> bool:
    """Their published splits stay as they are."""
    return bool(sources) and all(map(is_corpus_name, source_names(sources)))


def read_entries(
    sources: Sources,
    key: str,
    config: DataConfig,
    known: Collection[str] = (),
    infers_coverage: bool = False,
) -> list[Document]:
    """The documents of a key: first the plain entries, then each mapping's.

    A mapping's labels must be `known`, or be among these documents'.
    """
    plain = tuple(source for source in listed(sources) if not isinstance(source, Entry))
    entries = [source for source in listed(sources) if isinstance(source, Entry)]
    files = _read(plain, key, config)
    labels_as_read = []
    for entry in entries:
        as_read = _read(entry.path, key, config)
        labels_as_read.append(labels_in(_documents_of(as_read)))
        for name, documents in as_read:
            relabelled = map(entry.coverage.relabelled, documents)
            files.append(FileDocuments(name, list(map(entry.coverage.attached_to, relabelled))))
    labels = labels_in(_documents_of(files))
    for entry, in_file in zip(entries, labels_as_read, strict=True):
        place = f"{', '.join(source_names(entry.path))} ({key}): its "
        # One mapping may serve all splits, though a small one lacks a label.
        shared = {old for old, new in entry.coverage.rename if known and (new in known or not new)}
        entry.coverage.check(in_file | shared, place, labels.union(known))
    if sources and not labels:
        raise InputError(
            f"{', '.join(source_names(sources))} ({key}): it holds no entities. "
            "`nner-jax inspect --input=PATH` shows how it was read."
        )
    return with_inferred_coverage(files) if infers_coverage else _documents_of(files)


def _documents_of(files: Sequence[FileDocuments]) -> list[Document]:
    return [document for file in files for document in file.documents]


def reading_of(config: DataConfig) -> Reading:
    return Reading(**{key: getattr(config, key) for key in CHOICES}, purpose="gold")


def _read(sources: Sources, key: str, config: DataConfig) -> list[FileDocuments]:
    reading = reading_of(config)
    if key == "teacher":
        if config.train:  # Beside annotations, the choices are about those.
            reading = Reading(encoding=config.encoding)
        reading = replace(reading, purpose="predictions")
    paths = [source for source in listed(sources) if isinstance(source, str)]
    files = by_file(read_with_origins(paths, reading, config.corpus_dir, config.split_lists))
    in_memory = [
        checked(source, f"{key}[{index}]", reading.notes)
        for index, source in enumerate(listed(sources))
        if isinstance(source, Document)
    ]
    if in_memory:
        files.append(FileDocuments(f"{key}'s Documents", in_memory))
    reading.notes.warn(", ".join(source_names(sources)))
    return files


def fingerprint(
    documents: Sequence[Document], with_heads: bool = True, with_scores: bool = False
) -> str:
    """Tells corpora apart. Workdirs hold it, so it is part of their format."""
    digest = hashlib.sha256()
    for document in documents:
        entities = document.entities
        keys = [entity.key for entity in entities]
        content: list[object] = [document.text, keys]
        content += [document.tokens, document.sentences, document.tags]
        if with_heads and any(entity.head for entity in entities):
            content.append([entity.head for entity in entities])
        if (coverage := coverage_of(document)) is not COMPLETE:
            content.append([coverage.rename, coverage.labels, coverage.partial, coverage.weight])
        if with_scores:
            content.append([entity.score for entity in entities])
        digest.update(json.dumps(content).encode())
    size = f"{len(documents)} documents, {count_entities(documents)} entities"
    return f"{size}, sha256 {digest.hexdigest()[:16]}"
