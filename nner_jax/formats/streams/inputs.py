"""The files that a user's path stands for: a file, a folder, an archive or standard input."""

import contextlib
import sys
from collections.abc import Iterator
from functools import partial
from itertools import permutations

from etils import epath

from nner_jax.core.errors import InputError
from nner_jax.formats.streams.archives import Allowance, is_archive, members_of, unpacked
from nner_jax.formats.streams.files import HIDDEN, File, plain_name
from nner_jax.system.paths import PathLike, as_path, children

# The ending of a text, and those of its standoff annotations.
PAIRS = {"brat": (".txt", ".ann", ".a1", ".a2"), "ace": (".sgm", ".apf.xml")}


def find_files(source: PathLike) -> list[File]:
    """In the order of their names. Hidden ones in a folder do not count."""
    if source == "-":
        return [File("standard input", "stdin", lambda: contextlib.nullcontext(sys.stdin.buffer))]
    path = as_path(source)
    if not str(source) or not path.exists():
        raise InputError(f"{source}: no such file or folder.")
    if path.is_dir():
        found = _walk(path, prefix="")
        return [member for file in found for member in unpacked(file, Allowance(file.name))]
    file = _file(path, path.name)
    if is_archive(path.name):
        return members_of(file, Allowance(file.name))
    return [file, *_partners(path)]


def _partners(path: epath.Path) -> Iterator[File]:
    """The other files of a text and its standoff annotations."""
    name = plain_name(path.name)
    for endings in PAIRS.values():
        for ending, other in permutations(endings, 2):
            if name.endswith(ending):
                stem = name.removesuffix(ending)
                spellings = (other, other.upper(), f"{other}.gz")
                paths = (path.parent / (stem + spelling) for spelling in spellings)
                if partner := next((candidate for candidate in paths if candidate.exists()), None):
                    yield _file(partner, partner.name)


def _file(path: epath.Path, relative: str) -> File:
    return File(str(path), plain_name(relative), partial(path.open, "rb"))


def _walk(folder: epath.Path, prefix: str) -> Iterator[File]:
    for path in children(folder):
        if HIDDEN.match(path.name):
            continue
        if path.is_dir():
            yield from _walk(path, f"{prefix}{path.name}/")
        else:
            yield _file(path, prefix + path.name)
