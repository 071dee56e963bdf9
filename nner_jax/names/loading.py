"""Reads a user's list of names."""

import functools
import os
from collections.abc import Hashable

from nner_jax.core.errors import InputError, brief
from nner_jax.formats import Reading
from nner_jax.formats.readers.name_lists import read_names
from nner_jax.names.matching import Names
from nner_jax.system.paths import PathLike, as_path


def load_names(path: PathLike | None, encoding: str = "") -> Names | None:
    """The last list is kept while its file stays the same, since a large one takes seconds."""
    if path is None:
        return None
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"names is {brief(path)}, but must be the path of a table.")
    return _load(os.fspath(path), encoding, _version_of(path))


def _version_of(path: PathLike) -> Hashable:
    """A value that changes when the file does. Of a pipe or a bucket, it is new each time."""
    file = as_path(path)
    if not os.path.isfile(file):
        return object()
    stat = os.stat(file)
    return stat.st_ino, stat.st_mtime_ns, stat.st_size


@functools.lru_cache(1)
def _load(path: str, encoding: str, _version: Hashable) -> Names:
    reading = Reading(encoding=encoding)
    names = Names(read_names(path, reading), path)
    reading.notes.warn(path)
    return names
