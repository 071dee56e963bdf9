"""The corpora that are downloaded if need be: GENIA and JNLPBA."""

from collections.abc import Iterator
from itertools import groupby

from nner_jax.core.document import Document
from nner_jax.corpora.request import Archive, Request, find_local
from nner_jax.formats import read_files
from nner_jax.formats.readers.genia import genia_document, genia_sentences
from nner_jax.formats.streams.inputs import find_files
from nner_jax.formats.streams.text import Text

ARCHIVE = Archive(
    "https://www.nactem.ac.uk/GENIA/current/GENIA-corpus/Term/GENIAcorpus3.02.tgz",
    "85b2aede313308c33783ba508d054d0af0ff9c7e48490f0db5168a9f88d74d1c",
)
_SENTENCES = {"train": slice(15_022), "dev": slice(15_022, 16_691), "test": slice(16_691, None)}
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


def read_genia(request: Request) -> Iterator[Document]:
    """The term corpus 3.02, in the usual 81:9:10 split by sentence."""
    files = find_files(ARCHIVE.fetch(request.corpus_dir))
    (xml,) = (file for file in files if file.path.endswith(".xml"))
    request.reading.formats_found.add("genia")
    sentences = list(genia_sentences(Text(xml), request.reading))
    for source, sentence in sentences[_SENTENCES[request.split]]:
        yield genia_document(sentence, source)


def read_abstracts(request: Request) -> Iterator[Document]:
    """GENIA's sentences, joined into abstracts. Each split has its own part of an abstract."""
    for name, sentences in groupby(read_genia(request), key=_abstract_of):
        texts = []
        entities = []
        spans = []
        start = 0
        for sentence in sentences:
            texts.append(sentence.text)
            entities += [entity.moved(start) for entity in sentence.entities]
            spans.append((start, start + len(sentence.text)))
            start += len(sentence.text) + 1
        yield Document(" ".join(texts), tuple(entities), id=name, sentences=tuple(spans))


def _abstract_of(sentence: Document) -> str:
    return str(sentence.id).rpartition("-")[0]


def read_jnlpba(request: Request) -> Iterator[Document]:
    """JNLPBA. The last tenth of its training abstracts serves as dev."""
    archive, name, abstracts = _SPLITS[request.split]
    path = (
        find_local(f"jnlpba/{name}", request.corpus_dir)
        or find_local(name, request.corpus_dir)
        or archive.fetch(request.corpus_dir)
    )
    files = [file for file in find_files(path) if file.path.endswith(name)]
    return iter(list(read_files(files, request.reading))[abstracts])
