"""Keeps compiled steps between runs. It changes the whole process, so only the command line asks.

JAX's cache never replaces a damaged entry, and its own limit on size stops all writes once a killed
process has left an entry without its time stamp. So both are seen to here.
"""

import contextlib
import os
import re
import warnings
from pathlib import Path
from typing import Any

from nner_jax.files import cache_dir

MOST_BYTES = 1_000_000_000
_DAMAGED = re.compile(r"Error reading persistent compilation cache entry for '([\w.<>-]+)'")


def cache_compilations() -> None:
    """Call it before JAX is imported, and on one host only. A user's own cache is left alone."""
    if os.environ.get("JAX_COMPILATION_CACHE_DIR"):
        return
    folder = cache_dir() / "compiled"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _trim(folder)
    except OSError:
        return  # A read-only home only costs time.
    os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.1")
    show = warnings.showwarning

    def heal_or_show(message: Any, *details: Any, **more: Any) -> None:
        if damaged := _DAMAGED.match(str(message)):
            # JAX names only the function. It compiles next, and then stores a sound entry.
            for entry in folder.glob(f"{damaged[1]}-*"):
                entry.unlink(missing_ok=True)
        elif "persistent compilation cache" not in str(message):
            show(message, *details, **more)

    warnings.showwarning = heal_or_show


def _trim(folder: Path) -> None:
    """Deletes the entries that were used longest ago."""
    entries, size = [], 0
    for entry in os.scandir(folder):
        with contextlib.suppress(FileNotFoundError):
            entries.append((entry.stat().st_atime, entry.stat().st_size, Path(entry)))
    for _, own, path in sorted(entries, reverse=True):
        size += own
        if size > MOST_BYTES and path.is_file():
            path.unlink(missing_ok=True)
