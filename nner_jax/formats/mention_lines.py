"""The line format of Lu and Roth: tokens, optional tags, mentions such as "0,2 DNA|0,1 protein"."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice

from nner_jax.document import Document
from nner_jax.errors import brief
from nner_jax.formats.checks import Source, from_tokens
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import Reading
from nner_jax.formats.text_stream import Text

_MENTION = re.compile(r"(\d{1,9}), ?(\d{1,9})((?:,\d{1,9},\d{1,9})*)[ \t]+(?:G#)?([^\s|]+)")
Block = list[tuple[int, str]]


def looks_like_mention_lines(lines: Sequence[str], beyond_doubt: bool) -> bool:
    blocks = list(_blocks(enumerate(lines)))
    if beyond_doubt:  # Prose may begin with "1,200 enrolled", but hardly with such small numbers.
        spans = [(_MENTION.match(block[-1][1]), len(_split(block[0][1]))) for block in blocks]
        fitting = [int(span[1]) < int(span[2]) <= size for span, size in spans if span]
        if not all(fitting) or (len(fitting) < 2 and not any(" G#" in line for line in lines)):
            return False
    paired = [block for block in blocks if len(block) > 1 and not _is_tagged(block)]
    return 2 * sum(_has_mentions(block[-1][1]) for block in paired) > len(paired) or any(
        len(block) == 3 and _is_tagged(block) and _has_mentions(block[2][1]) for block in blocks
    )


def read_mention_lines(text: Text, reading: Reading) -> Iterator[Document]:
    """Blank lines only divide sentences, so an editor may add or remove some."""
    head = _blocks(enumerate(text.head_lines()))
    tagged = sum(1 if _is_tagged(block) else -1 for block in head) > 0
    last_lines = (block[-1][1] for block in _blocks(enumerate(text.head_lines())) if block[1:])
    listed = filter(_has_mentions, last_lines)
    has_one_word = any(x[0] == x[1] for line in listed for x in _MENTION.findall(line))
    inclusive = "inclusive" in reading.conventions or (has_one_word and not reading.conventions)
    for index, block in enumerate(_blocks(text.lines()), start=1):
        places = [Source(f"{text.name}:{n}", f"{text.id_prefix}{index}", reading) for n, _ in block]
        if not 1 + tagged <= len(block) <= 2 + tagged:
            expected = "tokens, tags, mentions" if tagged else "tokens, mentions"
            raise places[-1].error(f"a sentence here has the lines {expected} and a blank one.")
        tokens, tags = _split(block[0][1]), _split(block[1][1]) if tagged else None
        entries = block[-1][1].split("|") if len(block) == 2 + tagged else []
        found = [_mention(x.strip(), inclusive, places[-1]) for x in entries if x.strip()]
        mentions = list(filter(None, found))
        yield from_tokens([tokens], mentions, places[-1], tags, discontinuous=found.count(None))


def _blocks(lines: Iterable[tuple[int, str]]) -> Iterator[Block]:
    for filled, group in groupby(lines, key=lambda line: bool(line[1].strip())):
        if filled:
            yield list(islice(group, 4))  # One more than any sentence has.


def _split(line: str) -> list[str]:
    return re.findall(r"[^ \t]+", line)


def _has_mentions(line: str) -> bool:
    return bool(_MENTION.fullmatch(line.split("|")[0].strip()))


def _is_tagged(block: Block) -> bool:
    return len(block) == 3 or (
        len(block) == 2
        and not re.match(r"\s*\d+,", block[1][1])
        and len(_split(block[0][1])) == len(_split(block[1][1]))
    )


def _mention(entry: str, inclusive: bool, source: Source) -> Mention | None:
    """None if it is discontinuous: further numbers lie after the first two, and are no head."""
    found = _MENTION.fullmatch(entry)
    if not found:
        raise source.error(f'{brief(entry)} is no mention. One looks like "0,2 DNA".')
    start, end = int(found[1]), int(found[2]) + inclusive
    is_whole = not found[3] or int(found[3].split(",")[1]) < end
    return Mention(start, end, found[4]) if is_whole else None
