"""A file's bytes as text, with its line endings untouched and without its byte-order mark."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain

from nner_jax.errors import InputError
from nner_jax.formats.inputs import File
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, flag, too_large

_PIECE = 1 << 20
_HEAD = 1 << 16
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
# Bytes that do not decode become surrogates, so that the error can name their line.
_NOT_TEXT = re.compile("[\udc80-\udcff\0]")


class Text:
    """A text that can be read once, by `pieces`, `lines` or `whole`. `head` shows how it begins."""

    def __init__(self, file: File, encoding: str = "", id_prefix: str = "") -> None:
        self.name, self.path, self.id_prefix = file.name, file.path, id_prefix
        rest = _decode(file, encoding)
        first, size = [], 0
        while size < _HEAD and (piece := next(rest, "")):
            first.append(piece)
            size += len(piece)
        self.head = "".join(first)
        self.pieces = chain(first, rest)  # Lines, of which very long ones come in parts.

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines by number, without their endings."""
        number, line = 1, ""
        for piece in self.pieces:
            line += piece
            if len(line) > MAX_DOCUMENT_CHARACTERS:
                raise too_large(f"{self.name}:{number}")
            if len(piece) < _PIECE or piece.endswith("\n"):
                yield number, line.rstrip("\r\n")
                number, line = number + 1, ""
        if line:
            yield number, line

    def head_lines(self) -> list[str]:
        return re.split(r"\r\n|\r|\n", self.head)

    def whole(self) -> str:
        pieces, size = [], 0
        for piece in self.pieces:
            pieces.append(piece)
            size += len(piece)
            if size > MAX_DOCUMENT_CHARACTERS:
                raise too_large(self.name)
        return "".join(pieces)


def _decode(file: File, stated: str) -> Iterator[str]:
    with file.open() as (head, stream):
        encoding = _encoding(head, stated)
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="")
        number = 1
        try:
            for piece in iter(partial(text.readline, _PIECE), ""):
                if _NOT_TEXT.search(piece):
                    raise UnicodeError
                number += piece.endswith(("\n", "\r"))
                yield piece
        except UnicodeError:
            raise InputError(
                f"{file.name}:{number}: not {encoding.upper()} text. If it is text in another "
                f"encoding, name that: {flag('encoding', 'cp1252')}."
            ) from None


def _encoding(head: bytes, stated: str) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding
    # UTF-16 without a mark shows in its zero bytes, which stand on one side.
    even, odd = head[::2].count(0), head[1::2].count(0)
    if not stated and max(even, odd) > len(head) / 8 > 2 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    return stated or "utf-8"
