"""Tag sequences: IOB1, IOB2, BIOES, BILOU and BMES need no telling apart."""

import functools
import re
from collections.abc import Sequence
from typing import Any

from nner_jax.errors import brief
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
        value, strict = name_of(value, source), False
    if isinstance(value, str) and TAG.fullmatch(value):
        return value
    if strict or not isinstance(value, str) or not value.strip():
        raise source.error(f"{brief(value)} is no tag. A tag is O, or like B-PER or I-PER.")
    if found := _LOOSE_TAG.fullmatch(value):
        role, label = found["role"] or found["late"], found["label"] or found["early"]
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
    items = (item.rpartition("=") for item in listed.split(",") if listed)
    return {
        int(number) if number.strip().isdecimal() else place: name.strip()
        for place, (number, _, name) in enumerate(items)
    }


def decode_tags(tags: Sequence[str], source: Source, offset: int = 0) -> list[Mention]:
    """A tag that continues nothing opens an entity, as IOB1 and the CoNLL scorer have it.

    A tag may be several, as "I-ORG|B-LOC", in any order of their labels.
    """
    mentions: list[Mention] = []
    unclosed: list[int] = []  # Indices into `mentions`.
    for index, stack in enumerate(tags, start=offset):
        waiting, unclosed = unclosed, []
        for tag in _STACKED.split(stack) if stack != "O" else ():
            prefix, label = tag[0], tag[2:]
            own = next((at for at in waiting if mentions[at].label == label), None)
            if prefix in "IMEL" and own is not None:
                mentions[own] = mentions[own]._replace(end=index + 1)
                waiting.remove(own)
            else:
                if prefix in "IMEL":
                    source.note("entities that open without B- (usual in IOB1), kept", tag)
                own = len(mentions)
                mentions.append(Mention(index, index + 1, label))
            unclosed += [own] * (prefix in "BIM")
    return mentions
