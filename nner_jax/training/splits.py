"""The training, dev and test documents of a config."""

import hashlib
import json
import logging
from collections.abc import Collection, Sequence
from dataclasses import astuple, dataclass, replace

from nner_jax.config import DataConfig
from nner_jax.config.entries import listed, source_names
from nner_jax.config.schema import SPLITS, Entry, Sources
from nner_jax.config.versions import Rules
from nner_jax.corpora import read_source
from nner_jax.document import Document
from nner_jax.errors import InputError
from nner_jax.formats import Reading
from nner_jax.formats.checks import checked
from nner_jax.formats.reading import CHOICES
from nner_jax.marking import COMPLETE, marking_of
from nner_jax.training.holdout import hold_out, hold_out_by_shuffle

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Splits:
    train: Sequence[Document]
    dev: Sequence[Document]
    test: Sequence[Document]

    def fingerprints(self, rules: Rules) -> dict[str, str]:
        """What each split holds, wherever its files lie."""
        return {name: fingerprint(split, rules.heads) for name, split in vars(self).items()}


def load_splits(config: DataConfig, seed: int, rules: Rules = Rules()) -> Splits:
    """With `data.folds`, dev is part of the training documents."""
    train = read_entries(config.train, "data.train", config)
    known = {entity.label for document in train for entity in document.entities}
    dev, test = (read_entries(getattr(config, x), f"data.{x}", config, known) for x in SPLITS[1:])
    if config.folds:
        if dev:
            log.info("With data.folds, the %d documents of data.dev join data.train", len(dev))
        return Splits(train + dev, [], test)
    if train and not dev:
        divide = hold_out if rules.stable_split else hold_out_by_shuffle
        train, dev = divide(train, config.dev_share, seed)
        log.info("No data.dev: holding out %d of %d documents", len(dev), len(train) + len(dev))
    return Splits(train, dev, test)


def read_entries(
    sources: Sources, key: str, config: DataConfig, known: Collection[str] = ()
) -> list[Document]:
    """The documents of a key: first the plain entries, then each mapping's.

    A mapping's labels must be `known`, or be among these documents'.
    """
    plain = tuple(source for source in listed(sources) if not isinstance(source, Entry))
    entries = [source for source in listed(sources) if isinstance(source, Entry)]
    documents, own_labels = _read(plain, key, config), []
    for entry in entries:
        own = _read(listed(entry.path), key, config)
        own_labels.append({entity.label for document in own for entity in document.entities})
        documents += (entry.marking.on(entry.marking.relabelled(document)) for document in own)
    labels = {entity.label for document in documents for entity in document.entities}
    for entry, marked in zip(entries, own_labels, strict=True):
        place = f"{', '.join(source_names(entry.path))} ({key}): its "
        # One mapping may serve all splits, though a small one lacks a label.
        shared = {old for old, new in entry.marking.rename if known and (new in known or not new)}
        entry.marking.check(marked | shared, place, labels.union(known))
    if sources and not labels:
        raise InputError(
            f"{', '.join(source_names(sources))} ({key}): it holds no entities. "
            "`nner-jax inspect --input=PATH` shows how it was read."
        )
    return documents


def reading_of(config: DataConfig) -> Reading:
    return Reading(**{key: getattr(config, key) for key in CHOICES}, purpose="gold")


def _read(sources: Sequence[str | Document], key: str, config: DataConfig) -> list[Document]:
    reading = reading_of(config)
    if key == "teacher":  # Beside annotations, the choices are about those.
        reading = Reading(encoding=config.encoding) if config.train else reading
        reading = replace(reading, purpose="predictions")
    paths = [source for source in sources if isinstance(source, str)]
    documents = list(read_source(paths, reading, config.corpus_dir, config.split_lists))
    for index, source in enumerate(sources):
        if isinstance(source, Document):
            documents.append(checked(source, f"{key}[{index}]", reading.notes))
    reading.notes.warn(", ".join(source_names(tuple(sources))))
    return documents


def fingerprint(
    documents: Sequence[Document], with_heads: bool = True, with_scores: bool = False
) -> str:
    digest = hashlib.sha256()
    for d in documents:
        keys = [entity.key for entity in d.entities]
        content: list[object] = [d.text, keys, d.tokens, d.sentences, d.tags]
        if with_heads and any(entity.head for entity in d.entities):
            content.append([entity.head for entity in d.entities])
        if (marking := marking_of(d)) is not COMPLETE:
            content.append(astuple(marking))
        if with_scores:
            content.append([entity.score for entity in d.entities])
        digest.update(json.dumps(content).encode())
    entities = sum(len(document.entities) for document in documents)
    return f"{len(documents)} documents, {entities} entities, sha256 {digest.hexdigest()[:16]}"
