"""A file's bytes, wherever it lies: on a disk, in a bucket, in an archive or in a pipe."""

import contextlib
import gzip
import io
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Any, NoReturn, cast

from nner_jax.core.errors import InputError

_HEAD_BYTES = 4096
_DAMAGE = EOFError, zlib.error, gzip.BadGzipFile, tarfile.TarError, zipfile.BadZipFile
# Hidden files; and what macOS, Windows, Office and Spark leave beside the real ones.
HIDDEN = re.compile(
    r"\.|~\$|~WR\w+\.tmp$|(__MACOSX|Icon\r|_SUCCESS|_(common_)?metadata)$"
    r"|(?i:(eh)?thumbs\.db|desktop\.ini|\$recycle\.bin|.*:Zone\.Identifier)$"
)

Opener = Callable[[], contextlib.AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True)
class File:
    name: str  # For messages.
    path: str  # Within its folder or archive, without ".gz".
    opener: Opener
    can_be_reread: bool = True  # Unlike a pipe.

    @contextlib.contextmanager
    def open(self) -> Iterator[tuple[bytes, IO[bytes]]]:
        """The first bytes and all bytes, unzipped."""
        with self.undamaged(), self.opener() as raw:
            head, stream = _peek(raw)
            if head.startswith(b"\x1f\x8b"):
                head, stream = _peek(cast(IO[bytes], gzip.GzipFile(fileobj=stream)))
            yield head, stream

    @contextlib.contextmanager
    def undamaged(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise InputError(f"{self.name}: damaged or cut short ({error}).") from error


def failing_file(name: str, path: str, error: Exception) -> File:
    """One that raises `error` when it is opened, so that it fails in its turn."""

    def fail() -> NoReturn:
        raise error

    return File(name, path, fail)


def plain_name(name: str) -> str:
    """Without ".gz", and with an ending such as ".TXT" in lower case."""
    ending = r"(?i)\.(txt|ann|a1|a2|sgm|apf\.xml)$"
    return re.sub(ending, lambda found: found[0].lower(), name.removesuffix(".gz"))


def _peek(stream: IO[bytes]) -> tuple[bytes, IO[bytes]]:
    """The first bytes, and a stream that still begins with them. Pipes cannot seek."""
    head = stream.read(_HEAD_BYTES)
    return head, io.BufferedReader(_Rewound(head, stream))


class _Rewound(io.RawIOBase):
    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head = io.BytesIO(head)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)
