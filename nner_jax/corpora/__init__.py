"""The benchmark corpora by name. "genia:test" stands wherever a path does."""

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, groupby

from nner_jax.config.schema import SPLITS
from nner_jax.corpora import brought, demo, downloaded
from nner_jax.corpora.request import Request
from nner_jax.document import Document
from nner_jax.errors import InputError, suggest
from nner_jax.files import PathLike, as_path
from nner_jax.formats import Reading, read_paths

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
    sources = [source] if isinstance(source, str | os.PathLike) else source
    # A corpus knows its own format, whatever the user said of their other files.
    own = Reading(purpose="gold", notes=reading.notes, formats_found=reading.formats_found)
    readers = []
    for is_corpus, group in groupby(sources, key=_is_corpus):
        if is_corpus:
            readers += [_read_corpus(each, own, corpus_dir, split_lists) for each in group]
        else:
            readers.append(read_paths(list(group), reading))
    return chain.from_iterable(readers)


def names_source(source: str) -> bool:
    return _is_corpus(source) or as_path(source).exists()


def _is_corpus(source: PathLike) -> bool:
    return os.fspath(source).partition(":")[0] in CORPORA and not os.path.exists(source)


def _read_corpus(
    source: PathLike, reading: Reading, corpus_dir: str, split_lists: str
) -> Iterator[Document]:
    name, _, split = os.fspath(source).partition(":")
    if split not in SPLITS:
        raise InputError(
            f"{source}: name a split. {suggest(str(source), (f'{name}:{s}' for s in SPLITS))}"
        )
    return CORPORA[name](Request(name, split, reading, corpus_dir, split_lists))
