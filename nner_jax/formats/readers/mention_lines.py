"""The line format of Lu and Roth: tokens, optional tags, mentions such as "0,2 DNA|0,1 protein"."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from nner_jax.core.document import Document
from nner_jax.core.errors import brief
from nner_jax.formats.checks import Source, from_tokens
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import Reading
from nner_jax.formats.streams.text import Text

_MENTION = re.compile(
    r"(?P<start>\d{1,9}), ?(?P<end>\d{1,9})(?P<more>(?:,\d{1,9},\d{1,9})*)"
    r"[ \t]+(?:G#)?(?P<label>[^\s|]+)"
)


class _Block(NamedTuple):
    """The lines of one sentence."""

    numbers: Sequence[int]
    lines: Sequence[str]

    @property
    def is_tagged(self) -> bool:
        """Whether its second line holds parts of speech."""
        if len(self.lines) != 2:
            return len(self.lines) == 3
        tokens, second = self.lines
        return not re.match(r"\s*\d+,", second) and len(_split(tokens)) == len(_split(second))

    @property
    def has_mentions(self) -> bool:
        return len(self.lines) > 1 and bool(
            _MENTION.fullmatch(self.lines[-1].split("|")[0].strip())
        )


def looks_like_mention_lines(lines: Sequence[str], beyond_doubt: bool) -> bool:
    blocks = list(_blocks(enumerate(lines)))
    if beyond_doubt and not _cannot_be_prose(blocks, lines):
        return False
    if any(len(block.lines) == 3 and block.has_mentions for block in blocks):
        return True
    untagged = [block for block in blocks if len(block.lines) > 1 and not block.is_tagged]
    return 2 * sum(block.has_mentions for block in untagged) > len(untagged)


def read_mention_lines(text: Text, reading: Reading) -> Iterator[Document]:
    """Blank lines only divide sentences, so an editor may add or remove some."""
    head = list(_blocks(enumerate(text.head_lines())))
    is_tagged = 2 * sum(block.is_tagged for block in head) > len(head)
    inclusive = "inclusive" in reading.conventions or (
        not reading.conventions and _is_inclusive(head)
    )
    lines_before_mentions = 2 if is_tagged else 1
    for index, (numbers, lines) in enumerate(_blocks(text.lines()), start=1):
        source = Source(f"{text.name}:{numbers[-1]}", f"{text.id_prefix}{index}", reading)
        if len(lines) - lines_before_mentions not in (0, 1):
            expected = "tokens, tags, mentions" if is_tagged else "tokens, mentions"
            raise source.error(f"a sentence here has the lines {expected} and a blank one.")
        tags = _split(lines[1]) if is_tagged else None
        entries = lines[-1].split("|") if len(lines) > lines_before_mentions else []
        found = [_mention(entry.strip(), inclusive, source) for entry in entries if entry.strip()]
        mentions = [mention for mention in found if isinstance(mention, Mention)]
        left_out = [label for label in found if isinstance(label, str)]
        yield from_tokens([_split(lines[0])], mentions, source, tags, discontinuous=left_out)


def _cannot_be_prose(blocks: Sequence[_Block], lines: Sequence[str]) -> bool:
    """Prose may begin with "1,200 enrolled", but hardly with such small numbers."""
    fitting = []
    for block in blocks:
        if span := _MENTION.match(block.lines[-1]):
            fitting.append(int(span["start"]) < int(span["end"]) <= len(_split(block.lines[0])))
    return all(fitting) and (len(fitting) > 1 or any(" G#" in line for line in lines))


def _is_inclusive(blocks: Sequence[_Block]) -> bool:
    """Only an inclusive end can equal its start."""
    lines = [block.lines[-1] for block in blocks if block.has_mentions]
    return any(span["start"] == span["end"] for line in lines for span in _MENTION.finditer(line))


def _blocks(lines: Iterable[tuple[int, str]]) -> Iterator[_Block]:
    for filled, group in groupby(lines, key=lambda line: bool(line[1].strip())):
        if filled:
            numbers, texts = zip(*islice(group, 4), strict=True)  # One more than any sentence has.
            yield _Block(numbers, texts)


def _split(line: str) -> list[str]:
    return re.findall(r"[^ \t]+", line)


def _mention(entry: str, inclusive: bool, source: Source) -> Mention | str:
    """Only its label if it is discontinuous: further numbers lie after it, and are no head."""
    found = _MENTION.fullmatch(entry)
    if not found:
        raise source.error(f'{brief(entry)} is no mention. One looks like "0,2 DNA".')
    end = int(found["end"]) + 1 if inclusive else int(found["end"])
    if found["more"] and int(found["more"].split(",")[1]) >= end:
        return found["label"]
    return Mention(int(found["start"]), end, found["label"])
