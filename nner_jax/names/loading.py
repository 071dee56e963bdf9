"""Reads a user's lists of names, and keeps the last few, since a large one takes seconds."""

import functools
import hashlib
import os
import pickle
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from nner_jax.core.errors import InputError, brief
from nner_jax.formats import Reading
from nner_jax.formats.lists import is_in_memory, read_names
from nner_jax.formats.streams.inputs import find_files
from nner_jax.names import index_cache
from nner_jax.names.matching import Names
from nner_jax.names.nearest import TrigramIndex
from nner_jax.names.vocabulary import Search, Vocabulary, sections_of
from nner_jax.system.paths import PathLike

KEPT_LISTS = 8
NameList = PathLike | Any  # Or a mapping, a data frame, or annotated documents.


@dataclass(frozen=True)
class _Source:
    """Two are equal while their content is."""

    given: Any = field(compare=False)
    place: str
    version: Hashable
    encoding: str


def load_names(names: NameList | None, encoding: str = "") -> Names | None:
    return None if names is None else _names(_source(names, "names", encoding))


def load_vocabulary(link: NameList | None, encoding: str = "") -> Vocabulary | None:
    """From one list, or from a sequence of them."""
    if link is None:
        return None
    are_several = isinstance(link, list | tuple) and not is_in_memory(link)
    lists: Any = link if are_several else [link]
    return (
        _vocabulary(tuple(_source(given, "link", encoding) for given in lists)) if lists else None
    )


def _source(given: NameList, argument: str, encoding: str) -> _Source:
    if is_in_memory(given):
        plain = dict(given) if isinstance(given, Mapping) else given
        try:
            return _Source(plain, argument, hashlib.sha256(pickle.dumps(plain)).digest(), encoding)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise InputError(f"{argument} must hold only strings and lists ({error}).") from error
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"{argument} is {brief(given)}, but must be a path, a mapping or a table.")
    return _Source(given, os.fspath(given), _version_of(given), encoding)


def _version_of(path: PathLike) -> Hashable:
    """A value that changes when the files do. Of a pipe or a bucket, it is new each time."""
    local = os.path.expanduser(path)
    names = [file.name for file in find_files(path)] if os.path.isdir(local) else [local]
    if not all(map(os.path.isfile, names)):
        return object()
    stats = map(os.stat, names)
    return tuple((stat.st_ino, stat.st_mtime_ns, stat.st_size) for stat in stats)


@functools.lru_cache(KEPT_LISTS)
def _names(source: _Source) -> Names:
    reading = Reading(encoding=source.encoding)
    names = Names(read_names(source.given, reading), source.place)
    reading.notes.warn(source.place)
    return names


@functools.lru_cache(KEPT_LISTS)
def _vocabulary(sources: tuple[_Source, ...]) -> Vocabulary:
    fingerprint = _fingerprint(sources)
    if fingerprint and (searches := index_cache.read(fingerprint)):
        return Vocabulary(searches, fingerprint)
    reading = Reading(encoding=sources[0].encoding)
    place = ", ".join(source.place for source in sources)
    listed = chain.from_iterable(read_names(source.given, reading, "link") for source in sources)
    sections = sections_of(listed)
    if not sections:
        raise InputError(f"{place}: it has no names to link to. Annotations need ids for that.")
    reading.notes.warn(place, only_lost_documents=False)
    searches = {
        label: Search(section, TrigramIndex.of(section.keys)) for label, section in sections.items()
    }
    if fingerprint:
        index_cache.write(fingerprint, searches)
    return Vocabulary(searches, fingerprint or hashlib.sha256(repr(sections).encode()).hexdigest())


def _fingerprint(sources: tuple[_Source, ...]) -> str:
    """Of the content of some files, or "" if any list is in memory or in a pipe."""
    digest = hashlib.sha256()
    for source in sources:
        if is_in_memory(source.given):
            return ""
        for file in find_files(source.given):
            if not file.can_be_reread:
                return ""
            digest.update(f"\0{file.path}\0{source.encoding}\0".encode(errors="replace"))
            with file.opener() as stream:
                while chunk := stream.read(1 << 20):
                    digest.update(chunk)
    return digest.hexdigest()
