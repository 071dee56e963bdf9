"""The benchmark corpora by name. "genia:test" stands wherever a path does."""

import os
from collections.abc import Callable, Iterator

from nner_jax.config.schema import SPLITS
from nner_jax.corpora import ace, conll03, demo, genia, gum, jnlpba, litbank
from nner_jax.corpora.request import Request
from nner_jax.document import Document
from nner_jax.errors import InputError, suggest
from nner_jax.files import PathLike
from nner_jax.formats import Reading, read_path

CORPORA: dict[str, Callable[[Request], Iterator[Document]]] = {
    "demo": demo.read,
    "genia": genia.read,
    "gum": gum.read,
    "jnlpba": jnlpba.read,
    "litbank": litbank.read,
    "conll03": conll03.read,
    "ace2004": ace.read,
    "ace2005": ace.read,
}


def read_source(
    source: PathLike, reading: Reading, corpus_dir: str = "", split_lists: str = ""
) -> Iterator[Document]:
    """The documents of a path, of "-", or of "corpus:split"."""
    name, _, split = os.fspath(source).partition(":")
    if name not in CORPORA or os.path.exists(source):
        return read_path(source, reading)
    if split not in SPLITS:
        raise InputError(
            f"{source}: name a split. {suggest(str(source), (f'{name}:{s}' for s in SPLITS))}"
        )
    # A corpus knows its own format, whatever the user said of their other files.
    own = Reading(gold=True, notes=reading.notes, formats_found=reading.formats_found)
    return CORPORA[name](Request(name, split, own, corpus_dir, split_lists))
