"""A file's bytes as text, with its line endings untouched and without its byte-order mark."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain

import chardet

from nner_jax.core.errors import InputError, UnreadableError
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, flag, too_large
from nner_jax.formats.streams.files import File

_PIECE = 1 << 20
_HEAD = 1 << 16
_MARKED = ("utf-8-sig", "utf-16", "utf-32")  # A byte-order mark outranks --encoding.
# Any other encoding would be a guess, so the user names it.
_UNMARKED = ("utf-16-le", "utf-16-be")
# Bytes that do not decode become surrogates, so that the error can name their line.
_NOT_TEXT = re.compile("[\udc80-\udcff\0]")
_DECLARED = re.compile(
    rb"""(?is)\s*(?:<\?xml[^>]*encoding|(?P<page>(?=<).*?<meta[^>]*charset))\s*=\s*["']?"""
    rb"""(?P<name>iso-8859-(1[013-6]|[1-9])|latin-?1|windows-125[0-8]"""
    rb"""|koi8-[ru]|shift_jis|euc-(jp|kr)|gb(k|2312|18030)|big5)\b"""
)
_MEDIA = ("image/", "audio/", "video/")
_BINARY = {
    b"%PDF-": "a PDF",
    b"PK\3\4": "a ZIP or an Office file. A .zip, .docx or .xlsx must be named so; save any other "
    "as text",
    b"\xd0\xcf\x11\xe0": "an old or locked Office file. Save it as .docx, .xlsx or .eml, without a "
    "password",
    b"PAR1\x15": "Parquet. Name it .parquet, or pass --format=parquet",
    **dict.fromkeys((b"BZh91", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!\x1a"), "compressed. Unpack it"),
}


class Text:
    """A text that can be read once, by `pieces`, `lines` or `whole`. `head` shows how it begins."""

    def __init__(self, file: File, encoding: str = "", id_prefix: str = "") -> None:
        self.name = file.name
        self.path = file.path
        self.id_prefix = id_prefix  # Keeps the numbered documents of several files apart.
        rest = _decode(file, encoding)
        first = []
        size = 0
        while size < _HEAD and (piece := next(rest, "")):
            first.append(piece)
            size += len(piece)
        self.head = "".join(first)
        self.pieces = chain(first, rest)  # Lines, of which very long ones come in parts.

    def lines(self, keep_endings: bool = False) -> Iterator[tuple[int, str]]:
        """The lines by number."""
        number = 1
        line = ""
        for piece in self.pieces:
            line += piece
            if len(line) > MAX_DOCUMENT_CHARACTERS:
                raise too_large(f"{self.name}:{number}")
            if len(piece) < _PIECE or piece.endswith("\n"):
                yield number, line if keep_endings else line.rstrip("\r\n")
                number += 1
                line = ""
        if line:
            yield number, line

    def head_lines(self) -> list[str]:
        return re.split(r"\r\n|\r|\n", self.head)

    def whole(self) -> str:
        pieces = []
        size = 0
        for piece in self.pieces:
            pieces.append(piece)
            size += len(piece)
            if size > MAX_DOCUMENT_CHARACTERS:
                raise too_large(self.name)
        return "".join(pieces)


def _decode(file: File, stated: str) -> Iterator[str]:
    with file.open() as (head, stream):
        refuse_binary(file, head)
        encoding = _encoding_of(head, stated)
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="")
        number = 1
        try:
            for piece in iter(partial(text.readline, _PIECE), ""):
                if odd := _NOT_TEXT.search(piece):
                    cause = " (it has a NUL character)" if odd[0] == "\0" else ""
                    raise _not_text(f"{file.name}:{number}", encoding, cause)
                if piece.endswith(("\n", "\r")):
                    number += 1
                yield piece
        except UnicodeError:
            raise _not_text(f"{file.name}:{number}", encoding) from None


def _encoding_of(head: bytes, stated: str) -> str:
    detected = str(chardet.detect(head)["encoding"]).lower()
    if stated:
        return detected if detected in _MARKED else stated
    declared = _DECLARED.match(head)
    if declared and (head.isascii() or detected != "utf-8"):
        name = declared["name"].decode()
        return as_browsers_read(name) if declared["page"] else name
    return detected if detected in _MARKED + _UNMARKED else "utf-8"


def _not_text(place: str, encoding: str, cause: str = "") -> InputError:
    return InputError(
        f"{place}: not {encoding.upper()} text{cause}. If it is text in another encoding, name "
        f"that: {flag('encoding', 'cp1252')}."
    )


def as_browsers_read(encoding: str) -> str:
    """Pages and e-mails that name one of these mostly use its wider form."""
    wider = {"iso8859-1": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}
    return encoding and wider.get(codecs.lookup(encoding).name, encoding)


def refuse_binary(file: File, head: bytes) -> None:
    for mark, kind in _BINARY.items():
        if head.startswith(mark):
            raise UnreadableError(f"{file.name}: it is {kind}.")
    if b"\0" in head and (media := str(chardet.detect(head).get("mime_type"))).startswith(_MEDIA):
        kind = {"image": "a picture", "audio": "sound"}.get(media.partition("/")[0], "a video")
        raise UnreadableError(f"{file.name}: it is {kind} ({media}), and holds no text.")
