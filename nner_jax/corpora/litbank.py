"""LitBank's entity layer. Of every ten books by name, the ninth is dev and the tenth is test."""

import dataclasses
import re
from collections.abc import Iterator

from nner_jax.corpora.request import Request
from nner_jax.document import Document
from nner_jax.errors import InputError
from nner_jax.formats import read_files
from nner_jax.formats.inputs import find_files

_BOOKS = 100
_SPLIT_BY_PLACE = ["train"] * 8 + ["dev", "test"]


def read(request: Request) -> Iterator[Document]:
    folder = request.folder("a clone of github.com/dbamman/litbank")
    if (folder / request.split).is_dir():
        files = find_files(folder / request.split)
    else:
        folder = folder / "entities/brat" if (folder / "entities/brat").is_dir() else folder
        files = [file for file in find_files(folder) if file.path.endswith((".txt", ".ann"))]
        books = sorted({file.path[:-4] for file in files if file.path.endswith(".ann")})
        if len(books) != _BOOKS:
            raise InputError(
                f"{folder}: LitBank has {_BOOKS} .ann files, and this has {len(books)}."
            )
        chosen = {
            book for at, book in enumerate(books) if _SPLIT_BY_PLACE[at % 10] == request.split
        }
        files = [file for file in files if file.path[:-4] in chosen]
    return map(_sentence_a_line, read_files(files, request.reading))


def _sentence_a_line(document: Document) -> Document:
    lines = tuple(line.span() for line in re.finditer(r".+", document.text))
    return dataclasses.replace(document, sentences=lines)
