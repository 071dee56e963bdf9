"""Groups documents by the file that they came from, for what is judged file by file."""

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from nner_jax.core.document import Document


class FileDocuments(NamedTuple):
    name: str
    documents: list[Document]


def by_file(found: Iterable[tuple[str, Document]]) -> list[FileDocuments]:
    """From each document after its file's name. Files of one document count as their folder."""
    files: list[FileDocuments] = []
    for name, group in groupby(found, itemgetter(0)):
        documents = [document for _, document in group]
        if len(documents) == 1:
            name = name.rpartition("/")[0]
        if files and files[-1].name == name:
            files[-1].documents.extend(documents)
        else:
            files.append(FileDocuments(name, documents))
    return files
