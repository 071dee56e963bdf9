"""Reads spaCy's DocBin, with the entities of `ents` and of every group of spans."""

from collections.abc import Iterator

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError, import_extra
from nner_jax.formats.checks import Source, from_text
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import Reading
from nner_jax.formats.streams.files import File


def read_docbin(file: File, reading: Reading, id_prefix: str) -> Iterator[Document]:
    spacy = import_extra("spacy", "spacy", file.name)
    reading.formats_found.add("docbin")
    with file.open() as (_, stream):
        try:
            docs = spacy.tokens.DocBin().from_bytes(stream.read()).get_docs(spacy.vocab.Vocab())
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{file.name}: no DocBin, or a damaged one.") from error
    for number, doc in enumerate(docs, start=1):
        source = Source(f"{file.name}, document {number}", f"{id_prefix}{number}", reading)
        mentions: dict[tuple[int, int, str], str | None] = {}
        for name, group in [("ents", doc.ents), *doc.spans.items()]:
            for span in group:
                if span.label_:
                    key = span.start_char, span.end_char, span.label_
                    mentions[key] = span.kb_id_ or mentions.get(key)
                    reading.recognised.add(f'spans in "{name}"')
                else:
                    source.note("spans without a label, left out", span.text)
        found = [Mention(*key, kb_id=mentions[key]) for key in sorted(mentions)]
        yield from_text(doc.text, found, source.counting("codepoints"))
