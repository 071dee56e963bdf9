"""The files that a user's path stands for: a file, a folder, an archive or standard input."""

import contextlib
import os
import sys
from collections.abc import Iterator
from functools import partial
from itertools import permutations

from etils import epath

from nner_jax.core.errors import InputError, UnreadableError
from nner_jax.formats.streams.archives import Allowance, is_archive, members_of, unpacked
from nner_jax.formats.streams.files import HIDDEN, File, failing_file, plain_name
from nner_jax.system.paths import PathLike, as_path, children, is_local, real_path

# The ending of a text, and those of its standoff annotations.
PAIRS = {"brat": (".txt", ".ann", ".a1", ".a2"), "ace": (".sgm", ".apf.xml")}


def find_files(source: PathLike) -> list[File]:
    """In the order of their names. Hidden ones in a folder do not count."""
    if source == "-":
        return [
            File(
                "standard input",
                "stdin",
                lambda: contextlib.nullcontext(sys.stdin.buffer),
                can_be_reread=False,
            )
        ]
    path = as_path(source)
    if str(source) and _is_dangling(path):
        return [_dangling(path, path.name)]
    if not str(source) or not path.exists():
        raise InputError(f"{source}: no such file or folder.")
    if path.is_dir():
        return [member for file in _walk(path, "", ()) for member in _members(file)]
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
    can_be_reread = not is_local(path) or os.path.isfile(path)
    return File(str(path), plain_name(relative), partial(path.open, "rb"), can_be_reread)


def _walk(folder: epath.Path, prefix: str, above: tuple[str, ...]) -> Iterator[File]:
    """`above` are the folders around this one. A link back to one of them adds no file."""
    real = str(real_path(folder) if is_local(folder) else folder)
    if real in above:
        return
    try:
        paths = children(folder)
    except PermissionError as error:
        yield failing_file(str(folder), prefix, error)
        return
    for path in paths:
        relative = prefix + path.name
        if HIDDEN.match(path.name):
            continue
        if _is_dangling(path):
            yield _dangling(path, relative)
        elif path.is_dir():
            yield from _walk(path, f"{relative}/", (*above, real))
        elif is_local(path) and not os.path.isfile(path):  # Opening a pipe would wait for ever.
            cause = UnreadableError(f"{path}: it is a pipe, a socket or a device.")
            yield failing_file(str(path), relative, cause)
        else:
            yield _file(path, relative)


def _is_dangling(path: epath.Path) -> bool:
    return is_local(path) and os.path.islink(path) and not os.path.exists(path)


def _dangling(path: epath.Path, relative: str) -> File:
    cause = f"it is a link to {os.readlink(path)}, which does not exist"
    return failing_file(str(path), relative, UnreadableError(f"{path}: {cause}."))


def _members(file: File) -> list[File]:
    try:
        return unpacked(file, Allowance(file.name))
    except (InputError, OSError) as error:
        return [failing_file(file.name, file.path, error)]
