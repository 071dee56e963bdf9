"""Writes files and folders that appear whole or not at all."""

import contextlib
import errno
import gzip
import io
import os
import platform
import shutil
import sys
import tempfile
import uuid
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import psutil
from etils import epath

from nner_jax.core.errors import InputError
from nner_jax.system.paths import PathLike, as_path, children, is_local, real_path, remove

_OF_WRITING = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)
_PARTIAL = ".partial"


@contextlib.contextmanager
def replacing(path: epath.Path) -> Iterator[epath.Path]:
    """Yields a scratch path, which takes the place of `path` if the block succeeds."""
    if not is_local(path):
        with _uploading(path) as scratch:
            yield scratch
        return
    with naming(path):
        if path.exists() and not os.path.isfile(path) and not path.is_dir():
            yield path  # A pipe or a device such as /dev/null is written to, never replaced.
            return
        target = real_path(path)  # What a link points to; the link stays.
        target.parent.mkdir(parents=True, exist_ok=True)
        with _scratch_in(target.parent) as scratch:
            yield scratch
            if os.path.isfile(scratch):
                with open(scratch, "rb+") as written:
                    os.fsync(written.fileno())
                if os.path.isfile(target):
                    shutil.copymode(target, scratch)
            scratch.replace(target)


@contextlib.contextmanager
def new_folder(path: PathLike) -> Iterator[epath.Path]:
    """Yields a folder to fill, whose content appears at `path` if the block succeeds."""
    folder = as_path(path)
    if is_local(folder):
        _remove_abandoned(folder)
    if folder.exists() and (not folder.is_dir() or children(folder)):
        raise InputError(f"{path}: it exists, and only a new or empty folder is written to.")
    if is_local(folder) and folder.exists():  # It may be a mount point, or a working directory.
        with naming(folder), _scratch_in(folder) as scratch:
            scratch.mkdir()
            yield scratch
            for file in children(scratch):
                file.rename(folder / file.name)
    else:
        with replacing(folder) as scratch:
            scratch.mkdir()
            yield scratch


@contextlib.contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Puts `path` into an error of writing that names no file, or only a scratch file."""
    try:
        yield
    except OSError as error:
        names_no_real_file = not error.filename or _PARTIAL in str(error.filename)
        if error.errno in _OF_WRITING and names_no_real_file:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error
        raise


def write_whole(path: epath.Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def remove_partial_files(folder: epath.Path) -> None:
    """Clears what any host's killed `replacing` left in a folder that no one else is writing to."""
    for path in children(folder):
        if path.name.startswith(".") and path.name.endswith(_PARTIAL):
            remove(path)


@contextlib.contextmanager
def _scratch_in(folder: epath.Path) -> Iterator[epath.Path]:
    _remove_abandoned(folder)
    scratch = folder / f".{_host()}-{os.getpid()}-{uuid.uuid4().hex[:8]}{_PARTIAL}"
    try:
        yield scratch
    finally:
        remove(scratch)


def _remove_abandoned(folder: epath.Path) -> None:
    """Clears the scratch files of this host's processes that are gone."""
    for path in Path(folder).glob(f".{_host()}-*-*{_PARTIAL}"):
        owner = path.name.split("-")[1]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            with contextlib.suppress(OSError):  # Another user's, or another process was first.
                remove(as_path(path))


def _host() -> str:
    return f"{zlib.crc32(platform.node().encode()):08x}"


@contextlib.contextmanager
def _uploading(path: epath.Path) -> Iterator[epath.Path]:
    """A bucket cannot rename, but an object appears only once all of it is there."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder, "content")
        yield as_path(scratch)
        files = [path for path in (scratch, *scratch.rglob("*")) if path.is_file()]
        for file in files:
            target = path.joinpath(*file.relative_to(scratch).parts)
            with file.open("rb") as source, target.open("wb") as stream:
                shutil.copyfileobj(source, stream)


@contextlib.contextmanager
def open_output(output: str) -> Iterator[IO[str]]:
    """UTF-8 to a file that appears whole or not at all, or for "-" to standard output."""
    with contextlib.ExitStack() as stack:
        if output == "-":
            sys.stdout.flush()
            raw = sys.stdout.buffer
        elif as_path(output).is_dir():
            raise InputError(f"{output}: this is a folder, and --output must be a file.")
        else:
            scratch = stack.enter_context(replacing(as_path(output)))
            raw = stack.enter_context(scratch.open("wb"))
        if output.endswith(".gz"):
            raw = stack.enter_context(gzip.GzipFile("", "wb", fileobj=raw, mtime=0))
        # A lone surrogate has no UTF-8 form; its backslash escape is valid JSON.
        stream = io.TextIOWrapper(raw, "utf-8", errors="backslashreplace", newline="")
        stack.callback(stream.detach)
        yield stream
