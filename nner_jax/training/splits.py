"""The training, dev and test documents of a config."""

import hashlib
import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nner_jax.config import DataConfig
from nner_jax.config.schema import SPLITS
from nner_jax.config.validation import listed, source_names
from nner_jax.config.versions import Rules
from nner_jax.corpora import read_source
from nner_jax.document import Document
from nner_jax.errors import InputError
from nner_jax.formats import Reading
from nner_jax.formats.checks import checked
from nner_jax.formats.reading import CHOICES
from nner_jax.training.holdout import hold_out, hold_out_by_shuffle

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Splits:
    train: Sequence[Document]
    dev: Sequence[Document]
    test: Sequence[Document]

    def fingerprints(self, rules: Rules) -> dict[str, str]:
        """What each split holds, wherever its files lie."""
        return {name: _fingerprint(split, rules.heads) for name, split in vars(self).items()}


def load_splits(config: DataConfig, seed: int, rules: Rules = Rules()) -> Splits:
    """With `data.folds`, dev is part of the training documents."""
    if not config.train:
        raise InputError("config: data.train is empty. Pass --config.data.train=PATH.")
    train, dev, test = (read_split(config, name) for name in SPLITS)
    if config.folds:
        if dev:
            log.info("With data.folds, the %d documents of data.dev join data.train", len(dev))
        return Splits(train + dev, [], test)
    if not dev:
        divide = hold_out if rules.stable_split else hold_out_by_shuffle
        train, dev = divide(train, config.dev_share, seed)
        log.info("No data.dev: holding out %d of %d documents", len(dev), len(train) + len(dev))
    return Splits(train, dev, test)


def read_split(config: DataConfig, split: str) -> list[Document]:
    sources = getattr(config, split)
    if not sources:
        return []
    name = ", ".join(source_names(sources))
    reading = Reading(**{key: getattr(config, key) for key in CHOICES}, purpose="gold")

    def read() -> Iterator[Document]:
        paths = [source for source in listed(sources) if isinstance(source, str)]
        yield from read_source(paths, reading, config.corpus_dir, config.split_lists)
        for index, source in enumerate(listed(sources)):
            if isinstance(source, Document):
                yield checked(source, f"data.{split}[{index}]", reading.notes)

    documents = list(read())
    reading.notes.warn(name)
    if not any(document.entities for document in documents):
        raise InputError(
            f"{name} (data.{split}): it holds no entities. "
            "`nner-jax inspect --input=PATH` shows how it was read."
        )
    return documents


def _fingerprint(documents: Sequence[Document], with_heads: bool) -> str:
    digest = hashlib.sha256()
    for d in documents:
        content: list[object] = [
            d.text,
            [entity.key for entity in d.entities],
            d.tokens,
            d.sentences,
            d.tags,
        ]
        if with_heads and any(entity.head for entity in d.entities):
            content.append([entity.head for entity in d.entities])
        digest.update(json.dumps(content).encode())
    entities = sum(len(document.entities) for document in documents)
    return f"{len(documents)} documents, {entities} entities, sha256 {digest.hexdigest()[:16]}"
