"""Files, folders, archives and standard input, as bytes. Archives are never unpacked."""

import contextlib
import gzip
import io
import re
import sys
import tarfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import permutations
from typing import IO, Any

from etils import epath

from nner_jax.errors import InputError
from nner_jax.files import PathLike, as_path, children

# The ending of a text, and those of its standoff annotations.
PAIRS = {"brat": (".txt", ".ann", ".a1", ".a2"), "ace": (".sgm", ".apf.xml")}
MAX_ARCHIVE_BYTES = 1_000_000_000
_HEAD_BYTES = 4096


@dataclass(frozen=True)
class File:
    name: str  # For messages.
    path: str  # Within its folder or archive, without ".gz".
    opener: Callable[[], contextlib.AbstractContextManager[IO[bytes]]]

    @contextlib.contextmanager
    def open(self) -> Iterator[tuple[bytes, Any]]:
        """The first bytes and all bytes, unzipped."""
        try:
            with self.opener() as raw:
                head, stream = _peek(raw)
                yield (
                    _peek(gzip.GzipFile(fileobj=stream))
                    if head[:2] == b"\x1f\x8b"
                    else (head, stream)
                )
        except (EOFError, zlib.error, gzip.BadGzipFile, tarfile.TarError) as error:
            raise InputError(f"{self.name}: damaged or cut short ({error}).") from error


def find_files(source: PathLike) -> list[File]:
    """The files that `source` stands for, by name. Hidden ones in a folder do not count."""
    if source == "-":
        return [File("standard input", "stdin", lambda: contextlib.nullcontext(sys.stdin.buffer))]
    path = as_path(source)
    if not str(source) or not path.exists():
        raise InputError(f"{source}: no such file or folder.")
    if path.is_dir():
        return list(_walk(path, prefix=""))
    file = _file(path, path.name)
    if re.search(r"\.(tar|tgz|tar\.gz)$", path.name):
        return _members(file)
    return [file, *_partners(path)]


def _partners(path: epath.Path) -> Iterator[File]:
    """The other files of a text and its standoff annotations."""
    name = _plain_name(path.name)
    for pair in PAIRS.values():
        for own, other in permutations(pair, 2):
            endings = (other, other.upper(), f"{other}.gz") if name.endswith(own) else ()
            paths = (path.parent / (name.removesuffix(own) + ending) for ending in endings)
            if partner := next((candidate for candidate in paths if candidate.exists()), None):
                yield _file(partner, partner.name)


def _plain_name(name: str) -> str:
    """Without ".gz", and with an ending such as ".TXT" in lower case."""
    return re.sub(
        r"(?i)\.(txt|ann|a1|a2|sgm|apf\.xml)$", lambda end: end[0].lower(), name.removesuffix(".gz")
    )


def _file(path: epath.Path, relative: str) -> File:
    return File(str(path), _plain_name(relative), partial(path.open, "rb"))


def _walk(folder: epath.Path, prefix: str) -> Iterator[File]:
    for path in children(folder):
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from _walk(path, f"{prefix}{path.name}/")
        else:
            yield _file(path, prefix + path.name)


def _members(archive: File) -> list[File]:
    """The regular files of a tar archive, in memory. Their paths serve only as names."""
    files, size = [], 0
    with archive.open() as (_, stream), tarfile.open(fileobj=stream, mode="r|") as tar:
        for member in tar:
            size += member.size + tarfile.BLOCKSIZE
            if size > MAX_ARCHIVE_BYTES:
                raise InputError(
                    f"{archive.name}: it unpacks to more than {MAX_ARCHIVE_BYTES:,} bytes. "
                    "Unpack it yourself, and pass the folder."
                )
            content = tar.extractfile(member) if member.isfile() else None
            if content and not member.name.rpartition("/")[2].startswith("."):
                opener = partial(io.BytesIO, content.read())
                name = member.name.removeprefix("./")
                files.append(File(f"{archive.name}/{name}", _plain_name(name), opener))
    return sorted(files, key=lambda file: file.path)


def _peek(stream: Any) -> tuple[bytes, IO[bytes]]:
    """The first bytes, and a stream that still begins with them. Pipes cannot seek."""
    head = stream.read(_HEAD_BYTES)
    return head, io.BufferedReader(_Rewound(head, stream))


class _Rewound(io.RawIOBase):
    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)
