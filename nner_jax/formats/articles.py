"""Biomedical articles without annotations: PubMed's XML, MEDLINE's text, and JATS."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from xml.etree.ElementTree import Element

from nner_jax.document import Document
from nner_jax.errors import InputError, brief
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, Reading, too_large
from nner_jax.formats.text_stream import Text
from nner_jax.formats.xml import stream_xml

MEDLINE = re.compile(r"PMID- *\d+")
_FIELD = re.compile(r"([A-Z]{2,4}) *-(?: +(.*))?")
_NO_PROSE = "disp-formula fig object-id supplementary-material table-wrap tex-math xref".split()
_EMPTY_BRACKETS = re.compile(r" ?[(\[][\s,;–-]*[)\]]")  # They held citations.


def read_pubmed(text: Text, reading: Reading) -> Iterator[Document]:
    for article in stream_xml(text, "PubmedArticle", "PubmedBookArticle"):
        parts = [*article.iter("ArticleTitle"), *article.iterfind(".//Abstract/AbstractText")]
        yield _document(article.findtext(".//PMID", ""), ("".join(x.itertext()) for x in parts))


def read_jats(text: Text, reading: Reading) -> Iterator[Document]:
    for number, article in enumerate(stream_xml(text, "article"), start=1):
        ids = {x.get("pub-id-type"): x.text for x in article.iterfind("front//article-id")}
        name = ids.get("pmid") or ids.get("pmc") or ids.get("doi") or f"{text.id_prefix}{number}"
        paths = ("front//title-group/article-title", "front//abstract", "body")
        parts = chain.from_iterable(map(article.iterfind, paths))
        paragraphs = chain.from_iterable(map(_paragraphs, parts))
        yield _document(name, (_EMPTY_BRACKETS.sub("", each) for each in paragraphs))


def read_medline(text: Text, reading: Reading) -> Iterator[Document]:
    fields: dict[str, str] = {}
    key = ""
    for number, line in text.lines():
        if found := _FIELD.fullmatch(line.rstrip()):
            if (key := found[1]) == "PMID" and fields:
                yield _of_fields(fields)
                fields = {}
            fields[key] = found[2] or ""
        elif line[:1].isspace() and key:
            fields[key] += line
            if len(fields[key]) > MAX_DOCUMENT_CHARACTERS:
                raise too_large(f"{text.name}:{number}")
        elif line.strip():
            raise InputError(f'{text.name}:{number}: {brief(line)} is no field, as "TI  - " is.')
    if fields:
        yield _of_fields(fields)


def _of_fields(fields: dict[str, str]) -> Document:
    return _document(fields.get("PMID", ""), (fields.get(key, "") for key in ("TI", "AB")))


def _document(name: str, parts: Iterable[str]) -> Document:
    paragraphs = (" ".join(part.split()) for part in parts)
    return Document("\n\n".join(filter(None, paragraphs)), id=name.strip())


def _paragraphs(part: Element) -> list[str]:
    for element in part.iter():
        before, after = element.text or "", element.tail or ""
        if element.tag in _NO_PROSE:
            element.clear()
            # Commas between citations go with them.
            element.tail = after if after.strip(",–- ") else " " * (" " in after)
        elif element.tag in ("p", "title", "label"):
            element.text, element.tail = f"\0{before}", f"\0{after}"
    return "".join(part.itertext()).split("\0")
