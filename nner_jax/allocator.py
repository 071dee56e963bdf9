"""Makes glibc keep the memory that XLA frees after each step on a CPU.

By default it hands large blocks back to the system, and every step then pays to have its scratch
space mapped and zeroed again. This changes the whole process, so only the command line does it.
"""

import ctypes
import os
import platform

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8
_MOST_CORES = 16  # With more, threads would queue for the single arena.


def keep_freed_memory() -> None:
    if platform.libc_ver()[0] == "glibc" and (os.cpu_count() or 1) <= _MOST_CORES:
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_ARENA_MAX, 1)  # Only the main arena can hold blocks of any size.
        mallopt(_MMAP_MAX, 0)
        mallopt(_TRIM_THRESHOLD, 2**31 - 1)
