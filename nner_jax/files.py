"""Paths, the user's cache, and files that appear whole or not at all."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

import platformdirs
from etils import epath

from nner_jax.errors import InputError

PathLike = str | os.PathLike[str]


def as_path(path: PathLike) -> epath.Path:
    return epath.Path(os.path.expanduser(path))


def is_local(path: PathLike) -> bool:
    return "://" not in os.fspath(path)


def cache_dir() -> Path:
    return Path(os.environ.get("NNER_CACHE_DIR") or platformdirs.user_cache_dir("nner-jax"))


@contextlib.contextmanager
def replacing(path: epath.Path) -> Iterator[epath.Path]:
    """Yields a scratch path, which takes the place of `path` if the block succeeds."""
    if is_local(path):
        if path.exists() and not os.path.isfile(path) and not path.is_dir():
            yield path  # A pipe or a device such as /dev/null is written to, never replaced.
            return
        path = epath.Path(
            os.path.realpath(path)
        )  # Replace what a link points to, and keep the link.
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = _scratch_in(path.parent)
    try:
        yield scratch
        if is_local(path) and os.path.isfile(scratch):
            with open(scratch, "rb+") as written:
                os.fsync(written.fileno())
            if os.path.isfile(path):
                shutil.copymode(path, scratch)
        scratch.replace(path)
    finally:
        remove(scratch)


@contextlib.contextmanager
def new_folder(path: PathLike) -> Iterator[epath.Path]:
    """Yields a folder to fill, whose content appears at `path` if the block succeeds."""
    folder = as_path(path)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{path}: it exists, and only a new or empty folder is written to.")
    if not is_local(folder):  # A bucket cannot rename a folder.
        yield folder
    elif folder.exists():  # It may be a mount point, or someone's working directory.
        scratch = _scratch_in(folder)
        try:
            scratch.mkdir()
            yield scratch
            for file in list(scratch.iterdir()):
                file.rename(folder / file.name)
        finally:
            remove(scratch)
    else:
        with replacing(folder) as scratch:
            scratch.mkdir()
            yield scratch


def _scratch_in(folder: epath.Path) -> epath.Path:
    return folder / f".{uuid.uuid4().hex[:12]}.partial"


def write_whole(path: epath.Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def remove(path: epath.Path) -> None:
    if path.is_dir():
        path.rmtree()
    elif path.exists():
        path.unlink()


def remove_partial_files(folder: epath.Path) -> None:
    """Clears what a killed `replacing` left in a folder that no one else is writing to."""
    for path in folder.iterdir() if folder.is_dir() else ():
        if path.name.startswith(".") and path.name.endswith(".partial"):
            remove(path)
