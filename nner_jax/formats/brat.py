"""Reads brat standoff: a .txt file and its .ann."""

import re
from itertools import pairwise

from nner_jax.document import Document
from nner_jax.errors import InputError, brief
from nner_jax.formats.checks import Source, from_text
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import Reading
from nner_jax.formats.text_stream import Text

_SPAN = r"\d{1,12}[ \t]+\d{1,12}"
_ENTITY = re.compile(rf"T\S*\s+(\S+)\s+({_SPAN}(?: ?; ?{_SPAN})*)(?:\s+(.*))?")
_OTHER_KINDS = re.compile(r"([REAMN]\d+|#\S*|\*)(\s|$)")


def read_brat(text: Text, annotations: Text, reading: Reading) -> Document:
    content = text.whole()
    versions = content, content.replace("\r\n", "\n")  # The offsets may count either.
    mentions, discontinuous = [], 0
    for number, line in annotations.lines():
        line, place = line.strip(), f"{annotations.name}:{number}"
        if not line or _OTHER_KINDS.match(line):
            continue
        found = _ENTITY.fullmatch(line)
        if not found:
            raise InputError(
                f'{place}: {brief(line)} is no brat line. An entity is "T1<tab>TYPE 0 4<tab>text".'
            )
        spans = [tuple(map(int, part.split())) for part in found[2].split(";")]
        # brat stores an entity that runs over a line break as one fragment for each line.
        gaps = [slice(before[1], after[0]) for before, after in pairwise(spans)]
        if any(all(_is_line_break(version[gap]) for gap in gaps) for version in versions):
            mentions.append(Mention(spans[0][0], spans[-1][1], found[1], found[3], place=place))
        else:
            discontinuous += 1
    source = Source(annotations.name, text.path.removesuffix(".txt"), reading)
    return from_text(content, mentions, source, discontinuous=discontinuous)


def _is_line_break(gap: str) -> bool:
    return gap.isspace() and "\n" in gap
