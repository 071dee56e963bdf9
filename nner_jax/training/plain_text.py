"""Text without labels, kept in the workdir as shards, of which a run holds one at a time."""

import gzip
import hashlib
import json
import logging
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from etils import epath

from nner_jax.batching import Words, split_documents
from nner_jax.config import DataConfig
from nner_jax.config.entries import listed, source_names
from nner_jax.corpora import read_source
from nner_jax.document import Document, split_by_size
from nner_jax.errors import InputError
from nner_jax.files import write_whole
from nner_jax.formats import Reading
from nner_jax.progress import counted
from nner_jax.training.copies import RULES, Copies

log = logging.getLogger(__name__)

SHARD_CHARACTERS = 500_000


class PlainText:
    def __init__(self, config: DataConfig, folder: epath.Path) -> None:
        self._config, self.folder = config, folder
        self._name = ", ".join(source_names(config.unlabelled))
        if "-" in listed(config.unlabelled):
            raise InputError("plain text is read again to resume, so it must be a file, not -.")

    def fingerprint(self) -> str:
        digest, size, reading = hashlib.sha256(), 0, self._reading()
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
        sizes: list[int] = []
        copies, left_out = Copies(annotated), 0
        for chunk in counted(
            split_by_size(self._read(self._reading()), SHARD_CHARACTERS), "shards"
        ):
            words = split_documents(chunk, RULES)
            is_copy = copies.among(words, chunk)
            left_out += is_copy.sum()
            if runs := list(_runs(chunk, words, is_copy)):
                write_shard(self.folder / f"{len(sizes)}.json.gz", runs)
                sizes.append(int(np.diff(words.sentence_edges)[~is_copy].sum()))
        if not sizes:
            raise InputError(f"{self._name}: it has no words beyond those of the annotated data.")
        log.info("%s: %d words, without %d annotated sentences", self._name, sum(sizes), left_out)
        write_whole(self.folder / "index.json", json.dumps({"words": sizes}).encode())

    def sizes(self) -> list[int]:
        """The words of each shard."""
        return list(json.loads((self.folder / "index.json").read_bytes())["words"])

    def documents(self, shard: int) -> list[Document]:
        runs = read_shard(self.folder / f"{shard}.json.gz")
        return [Document(text, sentences=tuple(map(tuple, spans))) for text, spans in runs]

    def words(self) -> Iterable[Words]:
        shards = range(len(self.sizes()))
        words = (split_documents(self.documents(shard), RULES) for shard in shards)
        return counted(words, "shards", len(shards))

    def _reading(self) -> Reading:
        # With annotated data beside it, the other choices are about that.
        keys = ("encoding",) if self._config.train else ("encoding", "format", "text_column")
        choices: dict[str, Any] = {key: getattr(self._config, key) for key in keys}
        return Reading(**choices, purpose="texts", in_blocks=True)

    def _read(self, reading: Reading) -> Iterator[Document]:
        for source in listed(self._config.unlabelled):
            if isinstance(source, Document):
                yield source
            else:
                yield from read_source(source, reading, self._config.corpus_dir)


def write_shard(path: epath.Path, content: Any) -> None:
    write_whole(path, gzip.compress(json.dumps(content).encode(), 1, mtime=0))


def read_shard(path: epath.Path) -> Any:
    try:
        return json.loads(gzip.decompress(path.read_bytes()))
    except (EOFError, ValueError, FileNotFoundError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: damaged ({error}). Delete its folder, and resume.") from error


def _runs(
    documents: Sequence[Document], words: Words, is_copy: np.ndarray
) -> Iterator[tuple[str, list[list[int]]]]:
    """Each stretch of a document between copies, with the offsets of its sentences."""
    edges = words.sentence_edges
    spans = np.stack([words.starts[edges[:-1]], words.ends[edges[1:] - 1]], axis=1)
    by_document = pairwise(np.searchsorted(edges, words.document_edges))
    for document, bounds in zip(documents, by_document, strict=True):
        for skipped, members in groupby(range(*bounds), key=is_copy.__getitem__):
            if not skipped:
                own = spans[list(members)]
                yield document.text[own[0, 0] : own[-1, 1]], (own - own[0, 0]).tolist()
