"""Takes the documents that a caller of the Python API gives: as they are, or from paths."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError, brief
from nner_jax.corpora import read_source
from nner_jax.formats import Reading
from nner_jax.system.paths import PathLike

Documents = PathLike | Iterable[PathLike] | Iterable[Document]


def read_all(source: Documents, reading: Reading, argument: str) -> list[Document]:
    """`argument` names the parameter, for messages. Oddities are logged as warnings."""
    is_several = isinstance(source, Iterable) and not isinstance(source, str | bytes | Mapping)
    given: list[Any] = list(source) if is_several else [source]  # type: ignore[arg-type]
    if all(isinstance(item, Document) for item in given):
        return given
    for item in given:
        if not isinstance(item, str | os.PathLike):
            raise InputError(
                f"{argument} holds {brief(item)}, but takes either paths or Documents."
            )
    documents = list(read_source(given, reading))
    name = ", ".join(map(str, given))
    reading.notes.warn(name)
    if reading.purpose == "gold" and not documents:
        raise InputError(f"{name}: it holds no documents.")
    return documents
