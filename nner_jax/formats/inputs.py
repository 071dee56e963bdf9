"""Files, folders, archives and standard input, as bytes. Archives are never unpacked."""

import contextlib
import gzip
import io
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations
from typing import IO, Any

from etils import epath

from nner_jax.errors import InputError
from nner_jax.files import PathLike, as_path, children

# The ending of a text, and those of its standoff annotations.
PAIRS = {"brat": (".txt", ".ann", ".a1", ".a2"), "ace": (".sgm", ".apf.xml")}
MAX_ARCHIVE_BYTES = 1_000_000_000
DEEPEST_ARCHIVE = 3
_MEMBER_BYTES = 2048  # What keeping track of one costs.
_HEAD_BYTES = 4096
_ENCRYPTED = 0b110_0001  # Or patched: the flags that `zipfile` refuses.
_ARCHIVE = re.compile(r"(?i)\.(tar|tgz|tar\.gz|zip)$")
_DAMAGE = EOFError, zlib.error, gzip.BadGzipFile, tarfile.TarError, zipfile.BadZipFile
_HIDDEN = re.compile(r"\.|~\$|__MACOSX$|_SUCCESS$|_(common_)?metadata$")  # Excel's locks; Spark's.


@dataclass(frozen=True)
class File:
    name: str  # For messages.
    path: str  # Within its folder or archive, without ".gz".
    opener: Callable[[], contextlib.AbstractContextManager[IO[bytes]]]

    @contextlib.contextmanager
    def open(self) -> Iterator[tuple[bytes, Any]]:
        """The first bytes and all bytes, unzipped."""
        with self.undamaged(), self.opener() as raw:
            head, stream = _peek(raw)
            is_gzip = head[:2] == b"\x1f\x8b"
            yield _peek(gzip.GzipFile(fileobj=stream)) if is_gzip else (head, stream)

    @contextlib.contextmanager
    def undamaged(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise InputError(f"{self.name}: damaged or cut short ({error}).") from error


class Allowance:
    """What an archive, and those inside it, may unpack to."""

    def __init__(self, name: str) -> None:
        self._name, self._left = name, MAX_ARCHIVE_BYTES

    def take(self, size: int) -> None:
        self._left -= size + _MEMBER_BYTES
        if self._left < 0:
            raise InputError(
                f"{self._name}: it unpacks to more than {MAX_ARCHIVE_BYTES:,} bytes. Unpack it "
                "yourself, and pass the folder; or save a sheet as CSV."
            )


def find_files(source: PathLike) -> list[File]:
    """The files that `source` stands for, by name. Hidden ones in a folder do not count."""
    if source == "-":
        return [File("standard input", "stdin", lambda: contextlib.nullcontext(sys.stdin.buffer))]
    path = as_path(source)
    if not str(source) or not path.exists():
        raise InputError(f"{source}: no such file or folder.")
    if path.is_dir():
        found = _walk(path, prefix="")
        return [x for file in found for x in _unpacked(file, Allowance(file.name), DEEPEST_ARCHIVE)]
    file = _file(path, path.name)
    if _ARCHIVE.search(path.name):
        return _members(file, Allowance(file.name), DEEPEST_ARCHIVE)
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
    ending = r"(?i)\.(txt|ann|a1|a2|sgm|apf\.xml)$"
    return re.sub(ending, lambda found: found[0].lower(), name.removesuffix(".gz"))


def _file(path: epath.Path, relative: str) -> File:
    return File(str(path), _plain_name(relative), partial(path.open, "rb"))


def _walk(folder: epath.Path, prefix: str) -> Iterator[File]:
    for path in children(folder):
        if _HIDDEN.match(path.name):
            continue
        if path.is_dir():
            yield from _walk(path, f"{prefix}{path.name}/")
        else:
            yield _file(path, prefix + path.name)


def open_zip(archive: File, allowance: Allowance) -> zipfile.ZipFile:
    """In memory. `zipfile` gives no more of a deflated member than its stated size."""
    with archive.open() as (_, stream):
        content, packed = io.BytesIO(), Allowance(archive.name)
        while chunk := stream.read(1 << 20):
            # Each member has this mark, and listing millions would itself fill the memory.
            packed.take(content.write(chunk) + chunk.count(b"PK\1\2") * _MEMBER_BYTES)
        try:
            opened = zipfile.ZipFile(content)
        except (NotImplementedError, ValueError) as error:
            raise zipfile.BadZipFile(error) from error
    for member in opened.infolist():
        allowance.take(member.file_size)
        is_usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if member.flag_bits & _ENCRYPTED or not is_usual:
            raise InputError(
                f"{archive.name}: it has a password, or an unusual compression. Unpack it yourself."
            )
    return opened


def _unpacked(file: File, allowance: Allowance, levels: int) -> list[File]:
    if not _ARCHIVE.search(file.path):
        return [file]
    members = _members(file, allowance, levels)
    return [replace(member, path=f"{file.path}/{member.path}") for member in members]


def _members(archive: File, allowance: Allowance, levels: int) -> list[File]:
    """The regular files of an archive, in memory. Their paths serve only as names."""
    if not levels:
        raise InputError(f"{archive.name}: archives lie too deep in archives. Unpack it yourself.")
    openers: list[tuple[str, Any]] = []
    if archive.path.lower().endswith(".zip"):
        zipped = open_zip(archive, allowance)
        openers += [(x.filename, partial(zipped.open, x)) for x in zipped.infolist()]
    else:
        with archive.open() as (_, stream), tarfile.open(fileobj=stream, mode="r|") as tar:
            for member in tar:
                allowance.take(member.size)
                if content := tar.extractfile(member) if member.isfile() else None:
                    openers.append((member.name, partial(io.BytesIO, content.read())))
    files = (
        File(f"{archive.name}/{name}", _plain_name(name), opener)
        for name, opener in ((name.removeprefix("./"), opener) for name, opener in openers)
        if not (_HIDDEN.match(name.rpartition("/")[2] or ".") or "__MACOSX/" in name)
    )
    members = (member for file in files for member in _unpacked(file, allowance, levels - 1))
    return sorted(members, key=lambda file: file.path)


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
