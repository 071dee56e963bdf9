"""CoNLL 2003, English (flat). It is licensed, so the user brings it."""

from collections.abc import Iterator

from nner_jax.corpora.request import Request
from nner_jax.document import Document
from nner_jax.errors import InputError
from nner_jax.formats import read_path

_NAMES = {
    "train": ("eng.train", "train.txt"),
    "dev": ("eng.testa", "valid.txt", "dev.txt"),
    "test": ("eng.testb", "test.txt"),
}


def read(request: Request) -> Iterator[Document]:
    folder, names = request.folder("eng.train, eng.testa and eng.testb"), _NAMES[request.split]
    for name in names:
        if (folder / name).is_file():
            return read_path(folder / name, request.reading)
    raise InputError(f"{folder}: CoNLL03's {request.split} set is missing: {' or '.join(names)}.")
