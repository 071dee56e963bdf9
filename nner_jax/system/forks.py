"""Keeps a model out of a forked process, which lacks JAX's threads and would wait for ever."""

import functools
import os

from nner_jax.core.errors import InputError


def claim_process() -> None:
    """Call it before JAX computes anything. It refuses in a fork of a process that has."""
    if _first_process() != os.getpid():
        raise InputError(
            "a model cannot run in a fork of a process that has run one. Call "
            'multiprocessing.set_start_method("spawn") first, or use one process.'
        )


@functools.cache
def _first_process() -> int:
    return os.getpid()
