"""The benchmark corpora by name. "genia:test" stands wherever a path does."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, repeat

from nner_jax.config.schema import SPLITS
from nner_jax.core.document import Document
from nner_jax.core.errors import InputError, suggest
from nner_jax.corpora import brought, demo, downloaded
from nner_jax.corpora.request import Request
from nner_jax.formats import Reading
from nner_jax.formats.detection import read_paths_with_origins
from nner_jax.system.paths import PathLike, as_path

CORPORA: dict[str, Callable[[Request], Iterator[Document]]] = {
    "demo": demo.read,
    "genia": downloaded.read_genia,
    "genia_abstracts": downloaded.read_abstracts,
    "gum": brought.read_gum,
    "jnlpba": downloaded.read_jnlpba,
    "litbank": brought.read_litbank,
    "conll03": brought.read_conll03,
    **dict.fromkeys(("ace2004", "ace2005"), brought.read_ace),
}


def read_source(
    source: PathLike | Sequence[PathLike],
    reading: Reading,
    corpus_dir: str = "",
    split_lists: str = "",
) -> Iterator[Document]:
    """The documents of one or several of: a path, "-", and "corpus:split"."""
    return (document for _, document in read_with_origins(source, reading, corpus_dir, split_lists))


def read_with_origins(
    source: PathLike | Sequence[PathLike], reading: Reading, corpus_dir: str, split_lists: str
) -> Iterator[tuple[str, Document]]:
    """Each document after the name of its file or its corpus."""
    sources = [source] if isinstance(source, str | os.PathLike) else source
    # A corpus knows its own format, whatever the user said of their other files.
    as_gold = Reading(purpose="gold", notes=reading.notes, formats_found=reading.formats_found)
    readers: list[Iterator[tuple[str, Document]]] = []
    for is_corpus, group in groupby(sources, key=is_corpus_name):
        if is_corpus:
            for name in group:
                documents = _read_corpus(name, as_gold, corpus_dir, split_lists)
                readers.append(zip(repeat(str(name)), map(_as_published, documents)))
        else:
            readers.append(read_paths_with_origins(list(group), reading))
    return chain.from_iterable(readers)


def _as_published(document: Document) -> Document:
    """The published scores of these corpora count no discontinuous entity."""
    return replace(document, discontinuous=0, discontinuous_labels=())


def names_source(source: str) -> bool:
    """Whether it is a corpus, a file or a folder."""
    return is_corpus_name(source) or as_path(source).exists()


def is_corpus_name(source: PathLike) -> bool:
    return os.fspath(source).partition(":")[0] in CORPORA and not os.path.exists(source)


def _read_corpus(
    source: PathLike, reading: Reading, corpus_dir: str, split_lists: str
) -> Iterator[Document]:
    name, _, split = os.fspath(source).partition(":")
    if split not in SPLITS:
        advice = suggest(str(source), [f"{name}:{known}" for known in SPLITS])
        raise InputError(f"{source}: name a split. {advice}")
    return CORPORA[name](Request(name, split, reading, corpus_dir, split_lists))
