"""Text without annotations."""

from collections.abc import Iterator

from nner_jax.document import Document
from nner_jax.formats.reading import Reading
from nner_jax.formats.text_stream import Text


def read_text(text: Text, reading: Reading) -> Iterator[Document]:
    yield Document(text.whole(), id=text.path.removesuffix(".txt"))


def read_lines(text: Text, reading: Reading) -> Iterator[Document]:
    for number, line in text.lines():
        yield Document(line, id=f"{text.id_prefix}{number}")
