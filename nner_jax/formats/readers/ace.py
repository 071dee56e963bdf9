"""Reads ACE's pairs of files: the extent, the head and the entity's type of every mention."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from nner_jax.core.document import Document, Span
from nner_jax.formats.checks import Source, from_text, passed_over, whole_number
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import Reading
from nner_jax.formats.streams.text import Text
from nner_jax.formats.streams.xml import parse_xml

_AMPERSAND = re.compile("&amp;", re.IGNORECASE)
# What these hold is about the document. It becomes spaces, so that offsets stay the LDC's.
_HEADER = re.compile(r"(DOCID|DOCNO|DOCTYPE|DATE_?TIME|END_?TIME)\b")


class _Sgml:
    """The text of a .sgm file.

    The LDC's offsets count the file without its tags, with one character for a line break and
    five for an "&amp;".
    """

    def __init__(self, content: str) -> None:
        parts = ["", *re.split(r"<([^<>]*)>", content.replace("\r\n", "\n"))]
        counted = ""
        headers = []
        for tag, following in zip(parts[::2], parts[1::2], strict=True):
            if _HEADER.match(tag):
                headers.append((len(counted), len(counted) + len(following)))
            counted += following
        self._ampersands = [found.start() for found in _AMPERSAND.finditer(counted)]
        self.text = _AMPERSAND.sub("&", counted)
        self.headers = [(self._decoded(start), self._decoded(end)) for start, end in headers]

    def span(self, characters: Element, source: Source) -> Span:
        """Where a `charseq` element lies in the text."""
        start = whole_number(characters.get("START"), source)
        last = whole_number(characters.get("END"), source)
        return self._decoded(start), self._decoded(last + 1)

    def _decoded(self, offset: int) -> int:
        before = bisect_left(self._ampersands, offset)
        unfinished = max(0, self._ampersands[before - 1] + 5 - offset) if before else 0
        return offset - 4 * before + unfinished


def read_ace(sgm: Text, annotations: Sequence[Text], reading: Reading) -> Document:
    (apf,) = annotations
    name = sgm.path.rpartition("/")[2].removesuffix(".sgm")
    source = Source(apf.name, name, Reading(offsets="codepoints", notes=reading.notes))
    sgml = _Sgml(sgm.whole())
    text = sgml.text
    mentions = []
    mismatched = 0
    root = parse_xml(apf)
    for kind in ("relation", "event"):
        for _ in root.iterfind(f"document/{kind}"):
            source.note(passed_over(kind))
    for entity in root.iterfind("document/entity"):
        for mention in entity.iterfind("entity_mention"):
            extent = mention.find("extent/charseq")
            if extent is None:
                raise source.error(f"the mention {mention.get('ID')} has no extent.")
            start, end = sgml.span(extent, source)
            if extent.text and _AMPERSAND.sub("&", extent.text).split() != text[start:end].split():
                source.note("mentions whose text differs from their offsets, kept", extent.text)
                mismatched += 1
            head = mention.find("head/charseq")
            head_span = None if head is None else sgml.span(head, source)
            mentions.append(Mention(start, end, entity.get("TYPE"), head=head_span))
    if 2 * mismatched > len(mentions):
        raise source.error(f"most of its offsets miss their text. Was {sgm.name} changed?")
    for start, end in sgml.headers:
        if not any(mention.start < end and start < mention.end for mention in mentions):
            text = text[:start] + re.sub(r"\S", " ", text[start:end]) + text[end:]
    return from_text(text, mentions, source)
