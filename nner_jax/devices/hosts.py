"""What hosts do together: wait, agree, and stop."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import jax
import numpy as np
from jax._src import distributed
from jax.experimental import multihost_utils

from nner_jax.core.errors import InputError, PreemptedError

PATIENCE_MS = 7 * 24 * 3600 * 1000  # A host may prepare text for hours. Heartbeats tell of a death.
_BARRIERS = count()
_LONGEST_MESSAGE = 4096  # Bytes.


def is_primary() -> bool:
    """Whether this is the one host that reports and exports."""
    return jax.process_index() == 0


def on_primary(action: Callable[[], object]) -> None:
    """Runs `action` on one host while the others wait. If it refuses the input, so do they."""
    refusal = None
    if is_primary():
        try:
            action()
        except InputError as error:
            refusal = error
    if not all_agree(refusal is not None):
        message = str(refusal or "").encode(errors="replace")[:_LONGEST_MESSAGE]
        padded = np.frombuffer(message.ljust(_LONGEST_MESSAGE), np.uint8)
        shared = bytes(multihost_utils.broadcast_one_to_all(padded).tolist())
        raise InputError(shared.decode(errors="replace").rstrip())
    if refusal:
        raise refusal


def wait_for_all() -> None:
    """Waits outside any collective, which would have a time limit."""
    if jax.process_count() > 1:
        coordinator().wait_at_barrier(f"nner/{next(_BARRIERS)}", PATIENCE_MS)


def coordinator() -> Any:
    """The client of JAX's coordination service, for which it has no public name."""
    return distributed.global_state.client


def all_agree(value: int) -> bool:
    """Whether every host passed the same 32-bit value."""
    if jax.process_count() == 1:
        return True
    wait_for_all()
    return len(set(multihost_utils.process_allgather(np.uint32(value)).tolist())) == 1


@contextlib.contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """An event that SIGTERM sets, in place of ending the process. It is never lost."""
    requested = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield requested  # Only the main thread can take signals.
        return
    previous = signal.signal(signal.SIGTERM, lambda *_: requested.set())
    try:
        yield requested
    finally:
        signal.signal(signal.SIGTERM, previous or signal.SIG_DFL)
    if not all_agree(requested.is_set()) or requested.is_set():
        raise PreemptedError("stopped on SIGTERM, after a last step. The same command resumes.")
