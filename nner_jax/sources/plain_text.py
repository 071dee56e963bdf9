"""Text without labels, kept in the workdir as shards, of which a run holds one at a time."""

import gzip
import hashlib
import json
import logging
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from etils import epath
from jaxtyping import Bool

from nner_jax.config import DataConfig
from nner_jax.config.entries import listed, source_names
from nner_jax.core.document import Document, split_by_size
from nner_jax.core.errors import InputError
from nner_jax.corpora import read_source
from nner_jax.formats import Reading
from nner_jax.sources.copies import PLAIN_RULES, Copies
from nner_jax.system.atomic import write_whole
from nner_jax.system.progress import counted
from nner_jax.text import Words, split_documents
from nner_jax.text.rules import TextRules

log = logging.getLogger(__name__)

SHARD_CHARACTERS = 500_000


class PlainText:
    """The text of `data.unlabelled`. `store` must have run before its shards are read."""

    def __init__(self, config: DataConfig, folder: epath.Path) -> None:
        self.folder = folder
        self._config = config
        self._name = ", ".join(source_names(config.unlabelled))
        if "-" in listed(config.unlabelled):
            raise InputError("plain text is read again to resume, so it must be a file, not -.")

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        size = 0
        reading = self._reading()
        for document in self._read(reading):
            digest.update(document.text.encode(errors="surrogatepass") + b"\0")
            size += len(document.text.strip())
        reading.notes.warn(self._name, only_lost_documents=True)
        if not size:
            raise InputError(f"{self._name}: it holds no text.")
        return f"{size} characters, sha256 {digest.hexdigest()[:16]}"

    def store(self, annotated: Sequence[Document]) -> None:
        """Writes the shards, once, without the sentences of `annotated`."""
        if (self.folder / "index.json").exists():
            return
        copies = Copies(annotated)
        sizes: list[int] = []
        left_out = 0
        chunks = split_by_size(self._read(self._reading()), SHARD_CHARACTERS)
        for chunk in counted(chunks, "shards"):
            words = split_documents(chunk, TextRules.of(list(map(_bare, chunk))))
            is_copy = copies.among(words, chunk)
            left_out += is_copy.sum()
            if stretches := list(_stretches(chunk, words, is_copy)):
                write_shard(self.folder / f"{len(sizes)}.json.gz", stretches)
                sizes.append(int(np.diff(words.sentence_edges)[~is_copy].sum()))
        if not sizes:
            raise InputError(f"{self._name}: it has no words beyond those of the annotated data.")
        log.info("%s: %d words, without %d annotated sentences", self._name, sum(sizes), left_out)
        write_whole(self.folder / "index.json", json.dumps({"words": sizes}).encode())

    def shard_count(self) -> int:
        return len(json.loads((self.folder / "index.json").read_bytes())["words"])

    def documents(self, shard: int) -> list[Document]:
        stretches = read_shard(self.folder / f"{shard}.json.gz")
        return [Document(text, sentences=tuple(map(tuple, spans))) for text, spans in stretches]

    def words(self, listable: frozenset[str] | None = None) -> Iterator[Words]:
        """The words of each shard in turn."""
        count = self.shard_count()
        for shard in counted(range(count), "shards", count):
            yield replace(split_documents(self.documents(shard), PLAIN_RULES), listable=listable)

    def as_given(self) -> Iterator[Document]:
        """The documents from their files. A long text file comes in blocks."""
        return self._read(self._reading())

    def _reading(self) -> Reading:
        config = self._config
        reading = Reading(encoding=config.encoding, purpose="texts", in_blocks=True)
        if config.train:  # Beside annotated data, the other choices are about that.
            return reading
        return replace(reading, format=config.format, text_column=config.text_column)

    def _read(self, reading: Reading) -> Iterator[Document]:
        for source in listed(self._config.unlabelled):
            if isinstance(source, Document):
                yield source
            elif isinstance(source, str):
                yield from read_source(source, reading, self._config.corpus_dir)


def _stretches(
    documents: Sequence[Document], words: Words, is_copy: Bool[np.ndarray, " sentences"]
) -> Iterator[tuple[str, list[list[int]]]]:
    """Each stretch of a document between copies, with the offsets of its sentences."""
    edges = words.sentence_edges
    spans = np.stack([words.starts[edges[:-1]], words.ends[edges[1:] - 1]], axis=1)
    by_document = pairwise(np.searchsorted(edges, words.document_edges))
    for document, (first, stop) in zip(documents, by_document, strict=True):
        for are_copies, members in groupby(range(first, stop), key=is_copy.__getitem__):
            if not are_copies:
                sentences = spans[list(members)]
                start, end = sentences[0, 0], sentences[-1, 1]
                yield document.text[start:end], (sentences - start).tolist()


def write_shard(path: epath.Path, content: Any) -> None:
    write_whole(path, gzip.compress(json.dumps(content).encode(), 1, mtime=0))


def read_shard(path: epath.Path) -> Any:
    try:
        return json.loads(gzip.decompress(path.read_bytes()))
    except (EOFError, ValueError, FileNotFoundError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: damaged ({error}). Delete its folder, and resume.") from error


def _bare(document: Document) -> Document:
    return Document(document.text)
