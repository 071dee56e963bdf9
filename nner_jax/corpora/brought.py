"""The corpora that the user brings, each in the layout of its own release."""

import dataclasses
import re
from collections.abc import Iterator
from pathlib import Path

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError
from nner_jax.corpora.request import Request, find_local, folders, split_by_place
from nner_jax.formats import read_files, read_path
from nner_jax.formats.streams.files import File
from nner_jax.formats.streams.inputs import find_files
from nner_jax.formats.streams.text import Text

_CONLL_NAMES = {
    "train": ("eng.train", "train.txt"),
    "dev": ("eng.testa", "valid.txt", "dev.txt"),
    "test": ("eng.testb", "test.txt"),
}
_GUM_GENRES = ("academic", "bio", "court", "interview", "news", "voyage")
_BOOKS = 100


def read_ace(request: Request) -> Iterator[Document]:
    """ACE 2004 or 2005, split by lists of documents."""
    root = request.folder("the LDC's release (the folder that holds data/English)")
    english = next(root.glob("data/[Ee]nglish"), root)
    listing = Text(find_files(_lists(request) / f"{request.split}.txt")[0])
    for number, line in listing.lines():
        if line.strip():
            annotations = english / f"{line.strip()}.apf.xml"  # Ids hold dots, so only append.
            if not annotations.is_file():
                raise InputError(f"{listing.name}:{number}: {annotations} does not exist.")
            yield from read_path(annotations, request.reading)


def _lists(request: Request) -> Path:
    if request.split_lists:
        given = Path(request.split_lists).expanduser()
        return given / request.name if (given / request.name).is_dir() else given
    found = find_local(f"ace-splits/{request.name}", request.corpus_dir)
    if found is None:
        raise InputError(
            f"{request.name} needs the lists of its split, train.txt, dev.txt and test.txt. "
            f"Put them in {folders()[0]}/ace-splits/{request.name}, "
            "or below a folder that you name in NNER_DATA_DIR. In training, the key "
            "data.split_lists may name them too."
        )
    return found


def read_conll03(request: Request) -> Iterator[Document]:
    folder = request.folder("eng.train, eng.testa and eng.testb")
    names = _CONLL_NAMES[request.split]
    for name in names:
        if (folder / name).is_file():
            return read_path(folder / name, request.reading)
    raise InputError(f"{folder}: CoNLL03's {request.split} set is missing: {' or '.join(names)}.")


def read_gum(request: Request) -> Iterator[Document]:
    folder = request.folder("a clone of github.com/amir-zeldes/gum")
    for name in (f"{request.split}.tgz", request.split):
        if (folder / name).exists():
            return read_path(folder / name, request.reading)
    if not (folder / "splits.md").is_file():
        raise InputError(f"{folder}: GUM needs dep/ and splits.md, or {request.split}.tgz.")
    sections = re.split(r"(?m)^#+ *(\w+).*", (folder / "splits.md").read_text("utf-8"))
    listed = dict(zip(map(str.lower, sections[1::2]), sections[2::2], strict=True))
    names = re.findall(rf"GUM_(?:{'|'.join(_GUM_GENRES)})_\w+", listed.get(request.split, ""))
    if not names:
        raise InputError(f"{folder / 'splits.md'}: it lists no documents under {request.split}.")
    files = [find_files(folder / "dep" / f"{name}.conllu")[0] for name in sorted(names)]
    return read_files(files, request.reading)


def read_litbank(request: Request) -> Iterator[Document]:
    """LitBank, from a folder for each split, or else from its hundred books by name."""
    folder = request.folder("a clone of github.com/dbamman/litbank")
    if (folder / request.split).is_dir():
        files = find_files(folder / request.split)
    else:
        files = _books_of(request.split, folder)
    return map(_sentence_a_line, read_files(files, request.reading))


def _books_of(split: str, clone: Path) -> list[File]:
    folder = clone / "entities/brat" if (clone / "entities/brat").is_dir() else clone
    files = [file for file in find_files(folder) if file.path.endswith((".txt", ".ann"))]
    books = sorted({file.path[:-4] for file in files if file.path.endswith(".ann")})
    if len(books) != _BOOKS:
        raise InputError(f"{folder}: LitBank has {_BOOKS} .ann files, and this has {len(books)}.")
    chosen = {book for place, book in enumerate(books) if split_by_place(place) == split}
    return [file for file in files if file.path[:-4] in chosen]


def _sentence_a_line(document: Document) -> Document:
    lines = tuple(line.span() for line in re.finditer(r".+", document.text))
    return dataclasses.replace(document, sentences=lines)
