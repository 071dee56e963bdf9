"""Biomedical articles without annotations: PubMed's XML, MEDLINE's text, and JATS."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from xml.etree.ElementTree import Element

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError, brief
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, Reading, too_large
from nner_jax.formats.streams.text import Text
from nner_jax.formats.streams.xml import stream_xml

MEDLINE = re.compile(r"PMID- *\d+")
_FIELD = re.compile(r"([A-Z]{2,4}) *-(?: +(.*))?")
_NO_PROSE = "disp-formula fig object-id supplementary-material table-wrap tex-math xref".split()
_NO_TITLE = ("", "[Not Available].")
_EMPTY_BRACKETS = re.compile(r"(?<!\s)\s*[(\[][\s,;–-]*[)\]]")  # They held citations.


def read_pubmed(text: Text, reading: Reading) -> Iterator[Document]:
    for article in stream_xml(text, "PubmedArticle", "PubmedBookArticle"):
        title = _first_with_text(article, "ArticleTitle", "VernacularTitle", "BookTitle")
        abstract = _first_with_text(article, "Abstract/AbstractText", "OtherAbstract/AbstractText")
        yield _document(article.findtext(".//PMID", ""), title + abstract)


def _first_with_text(article: Element, *paths: str) -> list[str]:
    for path in paths:
        paragraphs = ["".join(part.itertext()) for part in article.iterfind(f".//{path}")]
        if "".join(paragraphs).strip() not in _NO_TITLE:
            return paragraphs
    return []


def read_jats(text: Text, reading: Reading) -> Iterator[Document]:
    for number, article in enumerate(stream_xml(text, "article"), start=1):
        ids = {tag.get("pub-id-type"): tag.text for tag in article.iterfind("front//article-id")}
        stated = filter(None, map(ids.get, ("pmid", "pmc", "pmcid", "doi")))
        name = next(stated, f"{text.id_prefix}{number}")
        paragraphs = []
        for path in ("front//title-group/article-title", "front//abstract", "body"):
            for part in article.iterfind(path):
                paragraphs += _paragraphs(part)
        yield _document(name, (_EMPTY_BRACKETS.sub("", paragraph) for paragraph in paragraphs))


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
    def first(*keys: str) -> str:
        values = (fields.get(key, "").strip() for key in keys)
        return next((value for value in values if value not in _NO_TITLE), "")

    return _document(first("PMID"), [first("TI", "TT", "BTI"), first("AB", "OAB")])


def _document(name: str, parts: Iterable[str]) -> Document:
    paragraphs = (" ".join(part.split()) for part in parts)
    return Document("\n\n".join(filter(None, paragraphs)), id=name.strip())


def _paragraphs(part: Element) -> list[str]:
    """The prose of an element. NUL marks the breaks, since no XML text can hold it."""
    for parent in part.iter():
        for element, following in pairwise(parent):
            # The commas and dashes between two citations go with them.
            are_citations = element.tag in _NO_PROSE and following.tag in _NO_PROSE
            if are_citations and element.tail and not element.tail.strip(",–- "):
                element.tail = " " if " " in element.tail else ""
    for element in part.iter():
        after = element.tail or ""
        if element.tag in _NO_PROSE:
            element.clear()
            element.tail = after
        elif element.tag == "break":
            element.tail = f" {after}"
        elif element.tag in ("p", "title", "label"):
            element.text = f"\0{element.text or ''}"
            element.tail = f"\0{after}"
    return "".join(part.itertext()).split("\0")
