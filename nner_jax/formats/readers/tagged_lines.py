"""Reads a sentence a line, of word|TAG or word|POS|TAG."""

from collections.abc import Iterator, Sequence

from nner_jax.core.document import Document
from nner_jax.core.errors import brief
from nner_jax.formats.checks import Source, from_tokens
from nner_jax.formats.reading import Reading
from nner_jax.formats.streams.text import Text
from nner_jax.formats.tags import TAG, decode_tags, name_tag


def looks_like_tagged_lines(lines: Sequence[str]) -> bool:
    items = [item for line in lines[:-1] or lines for item in line.split()]  # The last may be cut.
    return len(items) > 1 and all(map(_is_tagged, items))


def read_tagged_lines(text: Text, reading: Reading) -> Iterator[Document]:
    sentences = ((number, line.split()) for number, line in text.lines() if line.strip())
    for index, (number, items) in enumerate(sentences, start=1):
        source = Source(f"{text.name}:{number}", f"{text.id_prefix}{index}", reading)
        bars = min(2, *(item.count("|") for item in items[:3]))  # Any others are in the word.
        rows = [item.rsplit("|", bars) for item in items]
        for item, row in zip(items, rows, strict=True):
            if len(row) < max(2, len(rows[0])):
                raise source.error(f"{brief(item)} is no word|TAG.")
        tokens, *parts_of_speech, tags = zip(*rows, strict=True)
        mentions = decode_tags([name_tag(tag, source) for tag in tags], source)
        yield from_tokens([tokens], mentions, source, *parts_of_speech[:1])


def _is_tagged(item: str) -> bool:
    _, bar, tag = item.rpartition("|")
    return bool(bar and TAG.fullmatch(tag))
