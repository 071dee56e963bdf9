"""Reads BioC's XML, by turning each document into the record that BioC's JSON has."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from nner_jax.core.document import Document
from nner_jax.formats.fields import Record
from nner_jax.formats.reading import Reading
from nner_jax.formats.records import Copy, read_records
from nner_jax.formats.streams.text import Text
from nner_jax.formats.streams.xml import stream_xml


def read_bioc(text: Text, reading: Reading) -> Iterator[Document | Copy]:
    records = (
        (f"{text.name}, document {number}", _record(document))
        for number, document in enumerate(stream_xml(text, "document"), start=1)
    )
    return read_records(records, reading, text.name, text.id_prefix, "bioc")


def _record(document: Element) -> Record:
    passages = list(map(_passage, document.iterfind("passage")))
    annotations = list(map(_annotation, document.iter("annotation")))
    return {
        "id": document.findtext("id"),
        "passages": passages,
        "annotations": annotations,
        "relations": [relation.get("id") for relation in document.iter("relation")],
    }


def _passage(element: Element) -> Record:
    return _stretch(element) | {"sentences": list(map(_stretch, element.iterfind("sentence")))}


def _stretch(element: Element) -> Record:
    return {"offset": element.findtext("offset"), "text": element.findtext("text")}


def _annotation(element: Element) -> Record:
    return {
        "infons": {infon.get("key", ""): infon.text for infon in element.iterfind("infon")},
        "locations": [location.attrib for location in element.iterfind("location")],
        "text": element.findtext("text"),
    }
