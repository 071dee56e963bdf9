import os
import platform
import subprocess
import sys

import pytest

from nner_jax.system import process
from nner_jax.system.process import _MOST_CORES

# The block is never written to, so it costs no memory.
_HEAP_AFTER_A_LARGE_BLOCK = """
import ctypes
from nner_jax.system.process import keep_freed_memory

libc = ctypes.CDLL(None)
libc.malloc.restype = libc.sbrk.restype = ctypes.c_void_p
keep_freed_memory()
before = libc.sbrk(0)
libc.free(ctypes.c_void_p(libc.malloc(ctypes.c_size_t(3_000_000_000))))
print(libc.sbrk(0) - before)
"""

# The second block lies above the first, so the heap cannot simply shrink.
_RESIDENT_BLOCKS = """
import ctypes, mmap
from nner_jax.system.process import keep_freed_memory, release_freed_memory

def resident_blocks():
    with open("/proc/self/statm") as pages:
        return int(pages.read().split()[1]) * mmap.PAGESIZE / SIZE

SIZE = 100_000_000
libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
keep_freed_memory()
before = resident_blocks()
first, second = libc.malloc(SIZE), libc.malloc(SIZE)
ctypes.memset(first, 1, SIZE)
ctypes.memset(second, 1, SIZE)
libc.free(ctypes.c_void_p(first))
print(round(resident_blocks() - before))
release_freed_memory()
print(round(resident_blocks() - before))
"""

tunes_the_allocator = pytest.mark.skipif(
    platform.libc_ver()[0] != "glibc" or os.cpu_count() > _MOST_CORES,
    reason="the allocator is left alone here",
)


@tunes_the_allocator
def test_the_scratch_space_of_a_large_model_is_kept():
    command = [sys.executable, "-c", _HEAP_AFTER_A_LARGE_BLOCK]
    assert int(subprocess.check_output(command)) > 2**31


@tunes_the_allocator
def test_a_freed_block_is_released_on_request_though_a_later_one_is_in_use():
    command = [sys.executable, "-c", _RESIDENT_BLOCKS]
    assert subprocess.check_output(command, text=True).split() == ["2", "1"]


def test_the_cache_keeps_its_newest_entries(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "MOST_BYTES", 25)
    for age in range(4):
        (tmp_path / str(age)).write_bytes(bytes(10))
        os.utime(tmp_path / str(age), (100 - age, 100 - age))
    process._trim(tmp_path)
    assert sorted(os.listdir(tmp_path)) == ["0", "1"]
