"""Tag sequences: IOB1, IOB2, BIOES, BILOU and BMES need no telling apart."""

import re
from collections.abc import Sequence
from typing import Any

from nner_jax.errors import brief
from nner_jax.formats.checks import Source
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import flag

TAG = re.compile(r"O|[BIMESLU][-_]\S.*")


def name_tag(value: Any, source: Source) -> str:
    """The checked tag that `value` is, or whose number it is."""
    if type(value) is int or (type(value) is str and value.isdecimal() and len(value) < 9):
        names = source.reading.tag_names.split(",") if source.reading.tag_names else []
        if not 0 <= int(value) < len(names):
            raise source.error(
                f"the tag {value} is a number, and {len(names)} tag names are known. "
                f"List them in order: {flag('tag_names', 'O,B-PER,I-PER,...')}."
            )
        value = names[int(value)].strip()
    if not isinstance(value, str) or not TAG.fullmatch(value):
        raise source.error(f"{brief(value)} is no tag. A tag is O, or like B-PER or I-PER.")
    return value


def decode_tags(tags: Sequence[str], source: Source, offset: int = 0) -> list[Mention]:
    """A tag that continues nothing opens an entity, as IOB1 and the CoNLL scorer have it."""
    mentions: list[Mention] = []
    open_label = None
    for index, tag in enumerate(tags, start=offset):
        prefix, label = tag[0], tag[2:]
        if prefix in "IMEL" and label == open_label:
            mentions[-1] = mentions[-1]._replace(end=index + 1)
        elif prefix != "O":
            if prefix in "IMEL":
                source.note("entities that open without B- (usual in IOB1), kept", tag)
            mentions.append(Mention(index, index + 1, label))
        open_label = label if prefix in "BIM" else None
    return mentions
