"""ACE 2004 and 2005 in the LDC's layout, split by lists of documents. The user brings both."""

from collections.abc import Iterator
from pathlib import Path

from nner_jax.corpora.downloads import find_local, folders
from nner_jax.corpora.request import Request
from nner_jax.document import Document
from nner_jax.errors import InputError
from nner_jax.formats import read_path
from nner_jax.formats.inputs import find_files
from nner_jax.formats.text_stream import Text


def read(request: Request) -> Iterator[Document]:
    root = request.folder("the LDC's release (the folder that holds data/English)")
    english = next((path for path in root.glob("data/[Ee]nglish")), root)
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
