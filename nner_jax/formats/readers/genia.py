"""Reads the XML of GENIA's term corpus, with its types collapsed to five."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from nner_jax.core.document import Document
from nner_jax.formats.checks import Source, from_text
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import MAX_NESTING, Reading, too_deep
from nner_jax.formats.streams.text import Text
from nner_jax.formats.streams.xml import parse_xml

# A coordination, "(AND G#x G#x)", has the type of its first part.
_TYPE = re.compile(r"[^#]*#(DNA|RNA|protein|cell_line|cell_type)")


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
