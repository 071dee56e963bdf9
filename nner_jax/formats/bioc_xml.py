"""Streams BioC XML as the records of BioC JSON."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from nner_jax.document import Document
from nner_jax.formats.fields import Record
from nner_jax.formats.reading import Reading
from nner_jax.formats.records import Copy, read_records
from nner_jax.formats.text_stream import Text
from nner_jax.formats.xml import stream_xml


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
