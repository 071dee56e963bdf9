"""JNLPBA (flat). The last tenth of its training abstracts serves as dev."""

from collections.abc import Iterator

from nner_jax.corpora.downloads import Archive, find_local
from nner_jax.corpora.request import Request
from nner_jax.document import Document
from nner_jax.formats import read_files
from nner_jax.formats.inputs import find_files

_SITE = "https://www.nactem.ac.uk/GENIA/current/Shared-tasks/JNLPBA"
_TRAINING = Archive(
    f"{_SITE}/Train/Genia4ERtraining.tar.gz",
    "425689a68128b4ebc4f6a968eb0d3123f54481945de14ff139265beee65119e9",
)
_TEST = Archive(
    f"{_SITE}/Evaluation/Genia4ERtest.tar.gz",
    "f85c3dad6890300ff312fab5e66253767cb2040bd780959b3bb830f03a4b6a12",
)
_SPLITS = {
    "train": (_TRAINING, "Genia4ERtask2.iob2", slice(1800)),
    "dev": (_TRAINING, "Genia4ERtask2.iob2", slice(1800, None)),
    "test": (_TEST, "Genia4EReval2.iob2", slice(None)),
}


def read(request: Request) -> Iterator[Document]:
    archive, name, abstracts = _SPLITS[request.split]
    places = (find_local(relative, request.corpus_dir) for relative in (f"jnlpba/{name}", name))
    path = next(filter(None, places), None) or archive.fetch(request.corpus_dir)
    files = [file for file in find_files(path) if file.path.endswith(name)]
    return iter(list(read_files(files, request.reading))[abstracts])
