"""Reads PubTator: a title and an abstract, then a line for each mention."""

import re
from collections.abc import Iterator, Sequence

from nner_jax.core.document import Document
from nner_jax.core.errors import brief
from nner_jax.formats.checks import Source, from_text, passed_over
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import Reading
from nner_jax.formats.streams.text import Text

_PASSAGE = re.compile(r"([^\s|]+)\|([ta])\|(.*)", re.DOTALL)


def looks_like_pubtator(lines: Sequence[str]) -> bool:
    first, second, *_ = [*filter(str.strip, lines[:20]), "", ""]
    title = _PASSAGE.fullmatch(first)
    return bool(title and title[2] == "t" and second.startswith((f"{title[1]}|", f"{title[1]}\t")))


def read_pubtator(text: Text, reading: Reading) -> Iterator[Document]:
    start: Source | None = None
    passages: list[str] = []
    mentions: list[Mention] = []
    for number, line in text.lines():
        source = Source(f"{text.name}:{number}", "", reading)
        passage = _PASSAGE.fullmatch(line)
        cells = [cell.strip() for cell in line.split("\t")]
        if passage and passage[2] == "t":
            if start:
                yield _document(passages, mentions, start)
            start = source._replace(id=passage[1])
            passages = [passage[3]]
            mentions = []
        elif not line.strip():
            continue
        elif not start or (passage[1] if passage else cells[0]) != start.id:
            raise source.error(f"{brief(line)} does not begin with the id of the title above it.")
        elif passage:
            passages.append(passage[3])
        elif len(cells) > 2 and not cells[1].isdecimal():
            source.note(passed_over("relation"))
        elif len(cells) > 4:
            _, begin, end, quoted, label, kb_id, *_ = [*cells, ""]
            mentions.append(Mention(begin, end, label, quoted, place=source.place, kb_id=kb_id))
        else:
            raise source.error(
                "a mention has an id, a start, an end, a text and a type, with tabs."
            )
    if start:
        yield _document(passages, mentions, start)


def _document(passages: Sequence[str], mentions: Sequence[Mention], source: Source) -> Document:
    """Blanks at a title's end count in the offsets, unless an editor has added them."""
    trimmed = "\n".join(map(str.rstrip, passages))
    fits = all(
        mention.start.isdecimal() and trimmed.startswith(mention.text, int(mention.start))
        for mention in mentions
    )
    return from_text(trimmed if fits else "\n".join(passages), mentions, source)
