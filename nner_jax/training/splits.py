"""The training, dev and test documents of a config."""

import dataclasses
import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nner_jax.batching import split_documents
from nner_jax.config import DataConfig
from nner_jax.corpora import read_source
from nner_jax.document import Document
from nner_jax.errors import InputError
from nner_jax.formats import Reading

log = logging.getLogger(__name__)

MOST_HELD_OUT = 5000  # Documents; more would slow each evaluation for no better choice.


@dataclass(frozen=True)
class Splits:
    train: Sequence[Document]
    dev: Sequence[Document]
    test: Sequence[Document]

    def fingerprints(self) -> dict[str, str]:
        """What each split holds, wherever its files lie."""
        return {name: _fingerprint(documents) for name, documents in vars(self).items()}


def load_splits(config: DataConfig, seed: int) -> Splits:
    if not config.train:
        raise InputError("config: data.train is empty. Pass --config.data.train=PATH.")
    train, dev, test = (_read(config, name) for name in ("train", "dev", "test"))
    if not dev:
        train, dev = _hold_out(train, config.dev_share, seed)
        log.info("No data.dev: holding out %d of %d documents", len(dev), len(train) + len(dev))
    return Splits(train, dev, test)


def _read(config: DataConfig, split: str) -> list[Document]:
    source = getattr(config, split)
    if not source:
        return []
    reading = Reading(config.format, config.tag_names, config.encoding, config.offsets, gold=True)
    documents = list(read_source(source, reading, config.corpus_dir, config.split_lists))
    reading.notes.warn(source)
    if not any(document.entities for document in documents):
        raise InputError(
            f"{source} (data.{split}): it holds no entities. "
            "`nner-jax inspect --input=PATH` shows how it was read."
        )
    return documents


def _hold_out(
    documents: Sequence[Document], share: float, seed: int
) -> tuple[list[Document], list[Document]]:
    """A seeded share of the documents with entities, and the same share of those without."""
    if sum(bool(document.entities) for document in documents) < 2:
        documents = [sentence for document in documents for sentence in _sentences(document)]
    share = min(share, MOST_HELD_OUT / len(documents))
    order = np.random.default_rng(seed).permutation(len(documents)).tolist()
    annotated = [index for index in order if documents[index].entities]
    empty = [index for index in order if not documents[index].entities]
    if len(annotated) < 2:
        raise InputError("data.train: one annotated sentence is too few to hold out. Set data.dev.")
    held = {
        *annotated[: max(1, round(share * len(annotated)))],
        *empty[: round(share * len(empty))],
    }
    return (
        [document for index, document in enumerate(documents) if index not in held],
        [document for index, document in enumerate(documents) if index in held],
    )


def _sentences(document: Document) -> list[Document]:
    """A document for each sentence, so that a corpus of one document can be divided."""
    words = split_documents([document], keep_entities_whole=True)
    edges = [0, *words.starts[words.sentence_edges[1:-1]].tolist(), len(document.text)]
    parts: list[list[int]] = [[] for _ in edges[1:]]
    homes = np.searchsorted(edges, [entity.start for entity in document.entities], "right") - 1
    for index, home in enumerate(homes):
        parts[home].append(index)
    return [
        Document(
            text=document.text[start:end],
            entities=tuple(
                dataclasses.replace(entity, start=entity.start - start, end=entity.end - start)
                for entity in map(document.entities.__getitem__, members)
            ),
            sentences=((0, end - start),),
        )
        for start, end, members in zip(edges, edges[1:], parts, strict=False)
    ]


def _fingerprint(documents: Sequence[Document]) -> str:
    digest = hashlib.sha256()
    for d in documents:
        content = [d.text, [entity.key for entity in d.entities], d.tokens, d.sentences, d.tags]
        digest.update(json.dumps(content).encode())
    entities = sum(len(document.entities) for document in documents)
    return f"{len(documents)} documents, {entities} entities, sha256 {digest.hexdigest()[:16]}"
