"""Annotations in XML: BioC, as the records of its JSON, and GENIA's, with five collapsed types."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from nner_jax.document import Document
from nner_jax.formats.checks import Source, from_text
from nner_jax.formats.fields import Record
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import MAX_NESTING, Reading, too_deep
from nner_jax.formats.records import Copy, read_records
from nner_jax.formats.text_stream import Text
from nner_jax.formats.xml import parse_xml, stream_xml

# A coordination, "(AND G#x G#x)", has the type of its first part.
_TYPE = re.compile(r"[^#]*#(DNA|RNA|protein|cell_line|cell_type)")


def read_bioc(text: Text, reading: Reading) -> Iterator[Document | Copy]:
    numbered = enumerate(stream_xml(text, "document"), start=1)
    records = ((f"{text.name}, document {number}", _record(x)) for number, x in numbered)
    return read_records(records, reading, text.name, text.id_prefix, "bioc")


def _record(document: Element) -> Record:
    passages = list(map(_passage, document.iterfind("passage")))
    annotations = list(map(_annotation, document.iter("annotation")))
    return {"id": document.findtext("id"), "passages": passages, "annotations": annotations}


def _passage(element: Element) -> Record:
    def own(part: Element) -> Record:
        return {"offset": part.findtext("offset"), "text": part.findtext("text")}

    return own(element) | {"sentences": list(map(own, element.iterfind("sentence")))}


def _annotation(element: Element) -> Record:
    return {
        "infons": {infon.get("key", ""): infon.text for infon in element.iterfind("infon")},
        "locations": [location.attrib for location in element.iterfind("location")],
        "text": element.findtext("text"),
    }


def read_genia(text: Text, reading: Reading) -> Iterator[Document]:
    for source, sentence in genia_sentences(text, reading):
        yield genia_document(sentence, source)


def genia_sentences(text: Text, reading: Reading) -> Iterator[tuple[Source, Element]]:
    for article in parse_xml(text).iter("article"):
        for number, sentence in enumerate(article.iter("sentence"), start=1):
            name = f"{article.findtext('articleinfo/bibliomisc')}-{number}"
            yield Source(name, name, reading), sentence


def genia_document(sentence: Element, source: Source) -> Document:
    mentions = []

    def visit(element: Element, start: int, depth: int) -> int:
        if depth > MAX_NESTING:
            raise too_deep(source.place)
        end = start + len(element.text or "")
        for child in element:
            end = visit(child, end, depth + 1) + len(child.tail or "")
        if kind := _TYPE.match(element.get("sem", "")):
            mentions.append(Mention(start, end, kind[1]))
        return end

    length = visit(sentence, 0, 0)
    return from_text("".join(sentence.itertext()), mentions, source, sentences=((0, length),))
