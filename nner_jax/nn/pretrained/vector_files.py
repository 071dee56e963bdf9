"""Streams GloVe, word2vec and fastText files, as text or binary, gzipped or not."""

import codecs
import gzip
import io
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import IO, Any

import numpy as np
from etils import epath

from nner_jax.core.errors import InputError

_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
# A word, and a function that parses its vector: most of a large file is never needed.
VectorEntry = tuple[str, Callable[[], np.ndarray]]


def read_vectors(path: epath.Path) -> Iterator[VectorEntry]:
    try:
        with path.open("rb") as raw:
            zipped = raw.read(2) == b"\x1f\x8b"
            raw.seek(0)
            stream: Any = gzip.GzipFile(fileobj=raw) if zipped else raw
            yield from _entries(path, stream)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: damaged gzip data ({error}). Download it again.") from error


def _entries(path: epath.Path, stream: IO[bytes]) -> Iterator[VectorEntry]:
    first = stream.readline().removeprefix(codecs.BOM_UTF8)
    if first.startswith(_FASTTEXT_MAGIC):
        raise InputError(
            f"{path}: this is a fastText model. Use the .vec file of its word vectors."
        )
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"PK\x03\x04")):
        raise InputError(f"{path}: word vectors must be unzipped, and in UTF-8 if they are text.")
    fields = first.split()
    if not (len(fields) == 2 and all(field.isdigit() for field in fields)):
        yield from _text_entries(path, chain([first], stream), len(fields) - 1, first_line=1)
        return
    count, size = map(int, fields)
    body = stream.tell()
    is_text = _is_text_line(stream.readline(), size)
    stream.seek(body)
    read = partial(_text_entries, first_line=2) if is_text else _binary_entries
    seen = 0
    for entry in read(path, stream, size):
        seen += 1
        yield entry
    if seen != count:
        raise InputError(f"{path}: its header promises {count} vectors, but it holds {seen}.")


def _is_text_line(line: bytes, size: int) -> bool:
    numbers = line.split()[1:]
    others = b"".join(numbers[-size:]).translate(None, b"0123456789+-.eE")
    return len(numbers) > size // 2 and not others


def _text_entries(
    path: epath.Path, lines: Iterator[bytes], size: int, first_line: int
) -> Iterator[VectorEntry]:
    for number, line in enumerate(lines, start=first_line):
        if line.strip():
            word, *numbers = line.rsplit(None, size)  # From the right: a word may hold spaces.
            if size < 1 or len(numbers) != size:
                raise InputError(f"{path}:{number}: expected a word and {max(size, 1)} numbers.")
            yield word.decode(errors="replace"), partial(_parse, f"{path}:{number}", numbers)


def _binary_entries(path: epath.Path, stream: IO[bytes], size: int) -> Iterator[VectorEntry]:
    buffer = b""
    done = 0
    while chunk := stream.read(io.DEFAULT_BUFFER_SIZE * 128):
        buffer = buffer[done:] + chunk
        done = 0
        while 0 <= (space := buffer.find(b" ", done)) < len(buffer) - 4 * size:
            word = buffer[done:space].lstrip(b"\n").decode(errors="replace")
            done = space + 1 + 4 * size
            numbers = np.frombuffer(buffer, "<f4", size, space + 1)
            yield word, partial(_parse, f"{path}, word {word!r}", numbers)


def _parse(place: str, numbers: Sequence[bytes] | np.ndarray) -> np.ndarray:
    try:
        vector = np.array(numbers, np.float32)
    except ValueError as error:
        raise InputError(f"{place}: not a vector of numbers ({error}).") from error
    if not np.isfinite(vector).all():
        raise InputError(f"{place}: the vector holds a number that is not finite.")
    return vector


def to_word2vec(words: Sequence[str], vectors: np.ndarray) -> bytes:
    """The content of a file in word2vec's binary format."""
    lines = [b"%d %d" % vectors.shape]
    for word, vector in zip(words, vectors.astype("<f4"), strict=True):
        lines.append(word.replace(" ", "_").encode(errors="replace") + b" " + vector.tobytes())
    return b"\n".join([*lines, b""])
