"""Settings that save time. Those that change the whole process are for the command line alone."""

import atexit
import contextlib
import ctypes
import gc
import os
import platform
import re
import warnings
from pathlib import Path
from typing import Any

from nner_jax.system.paths import cache_dir

# The numbers of glibc's settings, from malloc.h.
_TRIM_THRESHOLD = -1
_MMAP_MAX = -4
_ARENA_MAX = -8
_MOST_CORES = 16  # With more, threads would queue for the single arena.
MOST_BYTES = 1_000_000_000
_DAMAGED = re.compile(r"Error reading persistent compilation cache entry for '([\w.<>-]+)'")


def keep_freed_memory() -> None:
    """Stops freed memory from going back to the system.

    Otherwise every step on a CPU pays to have its scratch space mapped and zeroed again.
    """
    if platform.libc_ver()[0] == "glibc" and (os.cpu_count() or 1) <= _MOST_CORES:
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_ARENA_MAX, 1)  # Only the main arena can hold blocks of any size.
        mallopt(_MMAP_MAX, 0)
        mallopt(_TRIM_THRESHOLD, -1)  # Never: a large model frees more than an int can state.


def release_freed_memory() -> None:
    """Gives the system what `keep_freed_memory` has kept so far. Later frees are kept again."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def collect_garbage_seldom() -> None:
    """Python would walk through all of JAX's objects several times at the start, and at the end."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def cache_compilations() -> None:
    """Keeps compiled steps in the user's cache, unless they have set one up for JAX themselves.

    Call it before JAX is imported, and on one host only.

    JAX never replaces a damaged entry, and its own limit on size stops all writes once a killed
    process has left an entry without its time stamp. So both are seen to here.
    """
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
    entries = []
    for entry in os.scandir(folder):
        with contextlib.suppress(FileNotFoundError):
            entries.append((entry.stat().st_atime, entry.stat().st_size, Path(entry)))
    total = 0
    for _, size, path in sorted(entries, reverse=True):
        total += size
        if total > MOST_BYTES and path.is_file():
            path.unlink(missing_ok=True)
