"""Keeps the indexes of large vocabularies in the user's cache. Without it they are built anew."""

import contextlib
import functools
import hashlib
import json
import zipfile
from pathlib import Path

import numpy as np
from scipy import sparse

from nner_jax.names.nearest import TrigramIndex
from nner_jax.names.vocabulary import Search, Section, Thing
from nner_jax.system.atomic import replacing
from nner_jax.system.paths import as_path, cache_dir

LEAST_NAMES = 10_000  # Fewer are indexed in a moment.
MOST_INDEXES = 8
_ARRAYS = ("data", "indices", "indptr")


def read(fingerprint: str) -> dict[str, Search] | None:
    """None if it is missing or damaged."""
    path = _path(fingerprint)
    searches = {}
    try:
        with np.load(path) as stored:
            for number, (label, fields, trigrams) in enumerate(
                json.loads(stored["text"].tobytes())
            ):
                things, *others = fields
                section = Section(list(map(Thing._make, things)), *others)
                arrays = tuple(stored[f"{number}-{name}"] for name in _ARRAYS)
                vectors = sparse.csr_array(arrays, shape=(len(section.keys), len(trigrams)))
                searches[label] = Search(section, TrigramIndex(trigrams, vectors))
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return None
    with contextlib.suppress(OSError):
        path.touch()
    return searches


def write(fingerprint: str, searches: dict[str, Search]) -> None:
    if sum(len(search.section.keys) for search in searches.values()) < LEAST_NAMES:
        return
    text = [(label, search.section, search.index.trigrams) for label, search in searches.items()]
    arrays = {"text": np.frombuffer(json.dumps(text).encode(), np.uint8)}
    for number, search in enumerate(searches.values()):
        arrays |= {f"{number}-{name}": getattr(search.index.vectors, name) for name in _ARRAYS}
    path = _path(fingerprint)
    with contextlib.suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # A vocabulary may be private.
        with replacing(as_path(path)) as scratch, scratch.open("wb") as stream:
            np.savez(stream, allow_pickle=False, **arrays)
        oldest_first = sorted(path.parent.glob("*.npz"), key=lambda index: index.stat().st_mtime)
        for unused in oldest_first[:-MOST_INDEXES]:
            unused.unlink()


def _path(fingerprint: str) -> Path:
    return cache_dir() / "vocabularies" / f"{fingerprint[:32]}-{_code_version()}.npz"


@functools.cache
def _code_version() -> str:
    """An index holds only for the code that read and built it."""
    package = Path(__file__).parents[1]
    sources = sorted([*package.glob("names/*.py"), *package.glob("formats/lists/*.py")])
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:8]
