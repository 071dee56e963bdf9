"""Reads an ACE document: an .sgm file and its .apf.xml."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from nner_jax.document import Document, Span
from nner_jax.formats.checks import Source, from_text, whole_number
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import Reading
from nner_jax.formats.text_stream import Text
from nner_jax.formats.xml import parse_xml

_AMPERSAND = re.compile("&amp;", re.IGNORECASE)
# What these hold is about the document. It becomes spaces, so that offsets stay the LDC's.
_HEADER = re.compile(r"(DOCID|DOCNO|DOCTYPE|DATE_?TIME|END_?TIME)\b")


def read_ace(sgm: Text, annotations: Sequence[Text], reading: Reading) -> Document:
    """The extent, the head and the entity's type of every mention."""
    (apf,) = annotations
    name = sgm.path.rpartition("/")[2].removesuffix(".sgm")
    source = Source(apf.name, name, Reading(offsets="codepoints", notes=reading.notes))
    # Offsets count the file without its tags, with one character a line break and five an "&amp;".
    parts = ["", *re.split(r"<([^<>]*)>", sgm.whole().replace("\r\n", "\n"))]
    counted, headers = "", []
    for tag, content in zip(parts[::2], parts[1::2], strict=True):
        if _HEADER.match(tag):
            headers.append((len(counted), len(counted) + len(content)))
        counted += content
    ampersands = [found.start() for found in _AMPERSAND.finditer(counted)]
    text = _AMPERSAND.sub("&", counted)

    def decoded(offset: int) -> int:
        before = bisect_left(ampersands, offset)
        unfinished = max(0, ampersands[before - 1] + 5 - offset) if before else 0
        return offset - 4 * before + unfinished

    def span(characters: Element) -> Span:
        start, last = (whole_number(characters.get(key), source) for key in ("START", "END"))
        return decoded(start), decoded(last + 1)

    mentions, mismatched = [], 0
    for entity in parse_xml(apf).iterfind("document/entity"):
        for mention in entity.iterfind("entity_mention"):
            extent = mention.find("extent/charseq")
            if extent is None:
                raise source.error(f"the mention {mention.get('ID')} has no extent.")
            start, end = span(extent)
            head = mention.find("head/charseq")
            if extent.text and _AMPERSAND.sub("&", extent.text).split() != text[start:end].split():
                source.note("mentions whose text differs from their offsets, kept", extent.text)
                mismatched += 1
            mentions.append(
                Mention(start, end, entity.get("TYPE"), head=None if head is None else span(head))
            )
    if 2 * mismatched > len(mentions):
        raise source.error(f"most of its offsets miss their text. Was {sgm.name} changed?")
    for start, end in (map(decoded, header) for header in headers):
        if not any(mention.start < end and start < mention.end for mention in mentions):
            text = text[:start] + re.sub(r"\S", " ", text[start:end]) + text[end:]
    return from_text(text, mentions, source)
