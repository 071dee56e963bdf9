"""GENIA term corpus 3.02, in the usual 81:9:10 split by sentence."""

from collections.abc import Iterator
from itertools import accumulate, groupby

from nner_jax.corpora.downloads import Archive
from nner_jax.corpora.request import Request
from nner_jax.document import Document
from nner_jax.formats.genia_xml import genia_document, genia_sentences
from nner_jax.formats.inputs import find_files
from nner_jax.formats.text_stream import Text

ARCHIVE = Archive(
    "https://www.nactem.ac.uk/GENIA/current/GENIA-corpus/Term/GENIAcorpus3.02.tgz",
    "85b2aede313308c33783ba508d054d0af0ff9c7e48490f0db5168a9f88d74d1c",
)
_SENTENCES = {"train": slice(15_022), "dev": slice(15_022, 16_691), "test": slice(16_691, None)}


def read(request: Request) -> Iterator[Document]:
    files = find_files(ARCHIVE.fetch(request.corpus_dir))
    (xml,) = (file for file in files if file.path.endswith(".xml"))
    request.reading.formats_found.add("genia")
    sentences = list(genia_sentences(Text(xml), request.reading))
    for source, sentence in sentences[_SENTENCES[request.split]]:
        yield genia_document(sentence, source)


def read_abstracts(request: Request) -> Iterator[Document]:
    """The same sentences and entities, joined. Each split has its own part of an abstract."""
    for name, members in groupby(read(request), key=lambda each: str(each.id).rpartition("-")[0]):
        sentences = list(members)
        starts = accumulate((len(each.text) + 1 for each in sentences), initial=0)
        placed = list(zip(starts, sentences, strict=False))
        yield Document(
            " ".join(each.text for each in sentences),
            tuple(entity.moved(start) for start, each in placed for entity in each.entities),
            id=name,
            sentences=tuple((start, start + len(each.text)) for start, each in placed),
        )
