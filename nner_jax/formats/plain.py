"""Text without annotations."""

from collections.abc import Iterator

from nner_jax.document import Document
from nner_jax.formats.reading import Reading
from nner_jax.formats.text_stream import Text
from nner_jax.text.sentences import sentence_starts

BLOCK_CHARACTERS = 20_000


def read_text(text: Text, reading: Reading) -> Iterator[Document]:
    if reading.in_blocks:
        yield from map(Document, _blocks(text))
    else:
        yield Document(text.whole(), id=text.path.removesuffix(".txt"))


def read_lines(text: Text, reading: Reading) -> Iterator[Document]:
    for number, line in text.lines():
        yield Document(line, id=f"{text.id_prefix}{number}")


def _blocks(text: Text) -> Iterator[str]:
    """Cut between sentences, unless a sentence is longer than ten blocks."""
    waiting, size = [], 0
    for piece in text.pieces:
        waiting.append(piece)
        size += len(piece)
        if size >= BLOCK_CHARACTERS:
            block = "".join(waiting)
            near = len(block) - BLOCK_CHARACTERS // 10
            starts = [near + at for at in sentence_starts(block[near:])] or sentence_starts(block)
            if cut := starts[-1] if starts else len(block) * (len(block) > 10 * BLOCK_CHARACTERS):
                yield block[:cut]
            waiting, size = [block[cut:]], 0
    yield "".join(waiting)
