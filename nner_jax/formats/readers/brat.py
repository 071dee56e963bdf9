"""Reads a text and its standoff annotations, as brat and BioNLP's tasks have them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError, brief
from nner_jax.formats.checks import Source, from_text, passed_over
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import Reading
from nner_jax.formats.streams.text import Text

LINE_BREAKS = r"\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
NO_BASE = "kb_id:"  # brat wants the name of a knowledge base before each id.
_SPAN = r"\d{1,12}[ \t]+\d{1,12}"
_ENTITY = re.compile(rf"(T\S*)\s+(\S+)\s+({_SPAN}(?: ?; ?{_SPAN})*)(?:\s+(.*))?")
_OTHER_KINDS = re.compile(r"([REAMN]\d+|#\S*|\*)(\s|$)")
_LINK = re.compile(r"([RE](?=\d)|\*)")
_EVENT = re.compile(r"E\d+\s+\S+:(T\S*)")
_REFERENCE = re.compile(r"N\d+\s+\S+\s+(T\S*)\s+(\S+)")


def read_brat(text: Text, annotations: Sequence[Text], reading: Reading) -> Document:
    content = text.whole()
    versions = content, content.replace("\r\n", "\n")  # The offsets may count either.
    lines = [
        (f"{file.name}:{number}", line.strip())
        for file in annotations
        for number, line in file.lines()
    ]
    triggers = set()
    ids = defaultdict(list)
    for place, line in lines:
        if kind := _LINK.match(line):
            reading.notes.add(passed_over("event" if kind[1] == "E" else "relation"), place)
        if event := _EVENT.match(line):
            triggers.add(event[1])
        elif reference := _REFERENCE.match(line):
            ids[reference[1]].append(reference[2].removeprefix(NO_BASE))
    mentions = []
    discontinuous = []
    for place, line in lines:
        if not line or _OTHER_KINDS.match(line):
            continue
        found = _ENTITY.fullmatch(line)
        if not found:
            raise InputError(
                f'{place}: {brief(line)} is no brat line. An entity is "T1<tab>TYPE 0 4<tab>text".'
            )
        name, label, offsets, quoted = found.groups()
        fragments = [tuple(map(int, part.split())) for part in offsets.split(";")]
        if name in triggers:
            reading.notes.add("triggers of events, passed over", f"{place} {brief(quoted)}")
        elif any(_is_continuous(fragments, version) for version in versions):
            start, end = fragments[0][0], fragments[-1][1]
            kb_id = "|".join(ids[name])
            mentions.append(Mention(start, end, label, quoted, place=place, kb_id=kb_id))
        else:
            discontinuous.append(label)
    source = Source(annotations[0].name, text.path.removesuffix(".txt"), reading)
    return from_text(content, mentions, source, discontinuous=discontinuous)


def _is_continuous(fragments: Sequence[Sequence[int]], text: str) -> bool:
    """brat stores an entity that runs over a line break as one fragment for each line."""
    gaps = (text[before[1] : after[0]] for before, after in pairwise(fragments))
    return all(gap.isspace() and re.search(f"[{LINE_BREAKS}]", gap) for gap in gaps)
