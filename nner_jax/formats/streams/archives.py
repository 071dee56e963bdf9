"""The files in a ZIP or a tar archive. They stay in memory, and are never unpacked to a disk."""

import io
import re
import tarfile
import zipfile
from dataclasses import replace
from functools import partial

from nner_jax.core.errors import InputError
from nner_jax.formats.streams.files import HIDDEN, File, Opener, plain_name

MAX_ARCHIVE_BYTES = 1_000_000_000
DEEPEST_ARCHIVE = 3
_MEMBER_BYTES = 2048  # What keeping track of one costs.
_ENCRYPTED = 0b110_0001  # Or patched: the flags that `zipfile` refuses.
_ARCHIVE = re.compile(r"(?i)\.(tar|tgz|tar\.gz|zip)$")


class Allowance:
    """What an archive, and those inside it, may unpack to."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._left = MAX_ARCHIVE_BYTES

    def take(self, size: int) -> None:
        self._left -= size + _MEMBER_BYTES
        if self._left < 0:
            raise InputError(
                f"{self._name}: it unpacks to more than {MAX_ARCHIVE_BYTES:,} bytes. Unpack it "
                "yourself, and pass the folder; or save a sheet as CSV."
            )


def is_archive(name: str) -> bool:
    return bool(_ARCHIVE.search(name))


def unpacked(file: File, allowance: Allowance, levels: int = DEEPEST_ARCHIVE) -> list[File]:
    """The members of an archive, under its own path; or else the file itself."""
    if not is_archive(file.path):
        return [file]
    members = members_of(file, allowance, levels)
    return [replace(member, path=f"{file.path}/{member.path}") for member in members]


def members_of(archive: File, allowance: Allowance, levels: int = DEEPEST_ARCHIVE) -> list[File]:
    """The regular files of an archive, by path. Their paths serve only as names."""
    if not levels:
        raise InputError(f"{archive.name}: archives lie too deep in archives. Unpack it yourself.")
    list_members = _zip_members if archive.path.lower().endswith(".zip") else _tar_members
    members = []
    for path, opener in list_members(archive, allowance):
        path = path.removeprefix("./")
        name = path.rpartition("/")[2]
        if name and not HIDDEN.match(name) and "__MACOSX/" not in path:
            member = File(f"{archive.name}/{path}", plain_name(path), opener)
            members += unpacked(member, allowance, levels - 1)
    return sorted(members, key=lambda member: member.path)


def open_zip(archive: File, allowance: Allowance) -> zipfile.ZipFile:
    """A ZIP file in memory. `zipfile` gives no more of a deflated member than its stated size."""
    with archive.open() as (_, stream):
        content = io.BytesIO()
        packed = Allowance(archive.name)
        while chunk := stream.read(1 << 20):
            content.write(chunk)
            # Each member has this mark, and listing millions would itself fill the memory.
            packed.take(len(chunk) + chunk.count(b"PK\1\2") * _MEMBER_BYTES)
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


def _zip_members(archive: File, allowance: Allowance) -> list[tuple[str, Opener]]:
    zipped = open_zip(archive, allowance)
    return [(member.filename, partial(zipped.open, member)) for member in zipped.infolist()]


def _tar_members(archive: File, allowance: Allowance) -> list[tuple[str, Opener]]:
    members: list[tuple[str, Opener]] = []
    with archive.open() as (_, stream), tarfile.open(fileobj=stream, mode="r|") as tar:
        for member in tar:
            allowance.take(member.size)
            if member.isfile() and (content := tar.extractfile(member)):
                members.append((member.name, partial(io.BytesIO, content.read())))
    return members


def whole_content(file: File) -> bytes:
    """Of a file that a library takes at once."""
    allowance = Allowance(file.name)
    chunks = []
    with file.open() as (_, stream):
        while chunk := stream.read(1 << 20):
            allowance.take(len(chunk))
            chunks.append(chunk)
    return b"".join(chunks)
