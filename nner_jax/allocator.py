"""Memory settings that save time. They change the whole process, so only the command line asks."""

import atexit
import ctypes
import gc
import os
import platform

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8
_MOST_CORES = 16  # With more, threads would queue for the single arena.


def keep_freed_memory() -> None:
    """Otherwise every step on a CPU pays to have its scratch space mapped and zeroed again."""
    if platform.libc_ver()[0] == "glibc" and (os.cpu_count() or 1) <= _MOST_CORES:
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_ARENA_MAX, 1)  # Only the main arena can hold blocks of any size.
        mallopt(_MMAP_MAX, 0)
        mallopt(_TRIM_THRESHOLD, -1)  # Never: a large model frees more than an int can state.


def collect_garbage_seldom() -> None:
    """Python would walk through all of JAX's objects several times at the start, and at the end."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
