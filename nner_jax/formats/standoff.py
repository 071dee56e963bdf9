"""A text and its annotations in files of their own: brat's or BioNLP's, and ACE's."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from xml.etree.ElementTree import Element

from nner_jax.document import Document, Entity, Span
from nner_jax.errors import InputError, brief
from nner_jax.formats.checks import Source, from_text, whole_number
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import Reading
from nner_jax.formats.text_stream import Text
from nner_jax.formats.xml import parse_xml

_SPAN = r"\d{1,12}[ \t]+\d{1,12}"
_ENTITY = re.compile(rf"(T\S*)\s+(\S+)\s+({_SPAN}(?: ?; ?{_SPAN})*)(?:\s+(.*))?")
_OTHER_KINDS = re.compile(r"([REAMN]\d+|#\S*|\*)(\s|$)")
_EVENT = re.compile(r"E\d+\s+\S+:(T\S*)")
_REFERENCE = re.compile(r"N\d+\s+\S+\s+(T\S*)\s+(\S+)")
_NO_BASE = "kb_id:"  # brat wants the name of a knowledge base before each id.
_BREAKS = r"\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
_FRAGMENT = re.compile(rf"\S(?:[^{_BREAKS}]*\S)?")
_AMPERSAND = re.compile("&amp;", re.IGNORECASE)
# What these hold is about the document. It becomes spaces, so that offsets stay the LDC's.
_HEADER = re.compile(r"(DOCID|DOCNO|DOCTYPE|DATE_?TIME|END_?TIME)\b")


def read_brat(text: Text, annotations: Sequence[Text], reading: Reading) -> Document:
    content = text.whole()
    versions = content, content.replace("\r\n", "\n")  # The offsets may count either.
    lines = [(f"{each.name}:{n}", line.strip()) for each in annotations for n, line in each.lines()]
    triggers = {event[1] for _, line in lines if (event := _EVENT.match(line))}
    ids = defaultdict(list)
    for reference in filter(None, (_REFERENCE.match(line) for _, line in lines)):
        ids[reference[1]].append(reference[2].removeprefix(_NO_BASE))
    mentions, discontinuous = [], 0
    for place, line in lines:
        if not line or _OTHER_KINDS.match(line):
            continue
        found = _ENTITY.fullmatch(line)
        if not found:
            raise InputError(
                f'{place}: {brief(line)} is no brat line. An entity is "T1<tab>TYPE 0 4<tab>text".'
            )
        name, label, offsets, quoted = found.groups()
        spans = [tuple(map(int, part.split())) for part in offsets.split(";")]
        # brat stores an entity that runs over a line break as one fragment for each line.
        gaps = [slice(before[1], after[0]) for before, after in pairwise(spans)]
        if name in triggers:
            reading.notes.add("triggers of events, passed over", f"{place} {brief(quoted)}")
        elif any(all(_is_line_break(version[gap]) for gap in gaps) for version in versions):
            mention = Mention(spans[0][0], spans[-1][1], label, quoted, place=place)
            mentions.append(mention._replace(kb_id="|".join(ids[name])))
        else:
            discontinuous += 1
    source = Source(annotations[0].name, text.path.removesuffix(".txt"), reading)
    return from_text(content, mentions, source, discontinuous=discontinuous)


def entity_line(number: int, entity: Entity) -> str:
    """A fragment may hold no line break, and the text joins the fragments with spaces."""
    fragments = list(_FRAGMENT.finditer(entity.text))
    offsets = ";".join(f"{entity.start + x.start()} {entity.start + x.end()}" for x in fragments)
    text = " ".join(fragment[0] for fragment in fragments)
    line = f"T{number}\t{entity.label} {offsets}\t{text}\n"
    if kb_id := "_".join((entity.kb_id or "").split()):
        line += f"N{number}\tReference T{number} {_NO_BASE * (':' not in kb_id)}{kb_id}\t{text}\n"
    return line


def _is_line_break(gap: str) -> bool:
    return gap.isspace() and bool(re.search(f"[{_BREAKS}]", gap))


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
            head_span = None if head is None else span(head)
            mentions.append(Mention(start, end, entity.get("TYPE"), head=head_span))
    if 2 * mismatched > len(mentions):
        raise source.error(f"most of its offsets miss their text. Was {sgm.name} changed?")
    for start, end in (map(decoded, header) for header in headers):
        if not any(mention.start < end and start < mention.end for mention in mentions):
            text = text[:start] + re.sub(r"\S", " ", text[start:end]) + text[end:]
    return from_text(text, mentions, source)
