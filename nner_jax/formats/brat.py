"""Reads brat standoff: a .txt file and its .ann, or BioNLP's .a1 and .a2."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from nner_jax.document import Document, Entity
from nner_jax.errors import InputError, brief
from nner_jax.formats.checks import Source, from_text
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import Reading
from nner_jax.formats.text_stream import Text

_SPAN = r"\d{1,12}[ \t]+\d{1,12}"
_ENTITY = re.compile(rf"(T\S*)\s+(\S+)\s+({_SPAN}(?: ?; ?{_SPAN})*)(?:\s+(.*))?")
_OTHER_KINDS = re.compile(r"([REAMN]\d+|#\S*|\*)(\s|$)")
_EVENT = re.compile(r"E\d+\s+\S+:(T\S*)")
_REFERENCE = re.compile(r"N\d+\s+\S+\s+(T\S*)\s+(\S+)")
_NO_BASE = "kb_id:"  # brat wants the name of a knowledge base before each id.
_BREAKS = r"\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
_FRAGMENT = re.compile(rf"\S(?:[^{_BREAKS}]*\S)?")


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
