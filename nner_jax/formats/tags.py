"""Tag sequences: IOB1, IOB2, BIOES, BILOU and BMES need no telling apart."""

import functools
import re
from collections.abc import Sequence
from typing import Any

from nner_jax.core.errors import brief
from nner_jax.formats.checks import Source
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import flag

TAG = re.compile(r"O|[BIMESLU][-_]\S.*")
_LOOSE_TAG = re.compile(
    r"(?i)(?P<role>[BIMESLU])(?:[-_](?P<label>.+))?|(?P<early>.+)[-_](?P<late>[BI])"
)
_RIVALS = re.compile(r"[,;] ?([BIESLU]-\w|O(,|$))")
_STACKED = re.compile(r"[| ](?=[BIMESLU]-\S)")
UNTYPED = "ENTITY"


def is_typed(tag: Any) -> bool:
    return isinstance(tag, str) and tag != "O" and bool(TAG.fullmatch(tag))


def name_tag(value: Any, source: Source, strict: bool = True) -> str:
    """The checked tag that `value` is, or whose number it is.

    Where no other tag is like B-PER, a tag need not be `strict`: B is B-ENTITY, and PER is I-PER.
    """
    if type(value) is str and TAG.fullmatch(value):
        if _RIVALS.search(value):
            raise source.error(
                f"{brief(value)} holds several tags, which may be nested or be those of several "
                "annotators. Keep one, or divide nested ones with |."
            )
        return value
    if is_number(value):
        value = name_of(value, source)
        strict = False
    if isinstance(value, str) and TAG.fullmatch(value):
        return value
    if strict or not isinstance(value, str) or not value.strip():
        raise source.error(f"{brief(value)} is no tag. A tag is O, or like B-PER or I-PER.")
    if found := _LOOSE_TAG.fullmatch(value):
        role = found["role"] or found["late"]
        label = found["label"] or found["early"]
        return f"{role.upper()}-{label or UNTYPED}"
    return "O" if value == "o" else f"I-{value}"


def is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is str and value.isdecimal() and len(value) < 9)


def name_of(number: int | str, source: Source) -> str:
    """The name of a tag or a label that is stored as a number."""
    names = _names(source.reading.tag_names)
    if int(number) not in names:
        raise source.error(
            f"the tag or label {number} is a number, and {len(names)} names are known. List them "
            f"in order, {flag('tag_names', 'O,B-PER,I-PER')}, or by number, as 7=PER,8=ORG."
        )
    return names[int(number)]


@functools.lru_cache(1)
def _names(listed: str) -> dict[int, str]:
    """From "O,B-PER,I-PER", or from "7=PER,8=ORG"."""
    names = {}
    for place, item in enumerate(listed.split(",") if listed else ()):
        number, _, name = item.rpartition("=")
        names[int(number) if number.strip().isdecimal() else place] = name.strip()
    return names


def decode_tags(tags: Sequence[str], source: Source, offset: int = 0) -> list[Mention]:
    """The entities of a sequence of tags, in tokens that are counted from `offset`.

    A tag that continues nothing opens an entity, as IOB1 and the CoNLL scorer have it. A tag may
    be several, as "I-ORG|B-LOC", in any order of their labels.
    """
    mentions: list[Mention] = []
    unclosed: list[int] = []  # Indices into `mentions`.
    for token, stack in enumerate(tags, start=offset):
        waiting = unclosed
        unclosed = []
        if stack == "O":
            continue
        for tag in _STACKED.split(stack):
            prefix = tag[0]
            label = tag[2:]
            continues = prefix in "IMEL"
            same_label = [index for index in waiting if mentions[index].label == label]
            if continues and same_label:
                index = same_label[0]
                mentions[index] = mentions[index]._replace(end=token + 1)
                waiting.remove(index)
            else:
                if continues:
                    source.note("entities that open without B- (usual in IOB1), kept", tag)
                index = len(mentions)
                mentions.append(Mention(token, token + 1, label))
            if prefix in "BIM":
                unclosed.append(index)
    return mentions
