"""What hosts do together: start, agree, and stop."""

import contextlib
import logging
import os
import re
import signal
import threading
from collections.abc import Callable, Iterator

import jax
import numpy as np
from jax.experimental import multihost_utils

from nner_jax.config.joining import Joining
from nner_jax.core.errors import InputError, PreemptedError

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 60  # A host that is silent for this long ends the others.


@contextlib.contextmanager
def joined(joining: Joining) -> Iterator[None]:
    """Joins the other hosts, if there are any, for the time of the block."""
    if not joining.has_other_hosts:
        yield
        return
    _check(joining)
    _connect(joining)
    if not is_primary():
        logging.getLogger("nner_jax").setLevel(logging.ERROR)
    try:
        yield
    except (InputError, PreemptedError):
        raise  # All hosts end together.
    except Exception as error:
        # The others wait in a collective, so JAX's orderly shutdown would only wait for them.
        log.error("nner-jax: process %d stopped: %s", jax.process_index(), error)
        os._exit(1)


def _check(joining: Joining) -> None:
    has_address = re.fullmatch(r".+:\d+", joining.coordinator or "")
    has_place = joining.process_id in range(joining.num_processes or 0)
    if joining.is_manual and (joining.distributed or not (has_address and has_place)):
        raise InputError(
            "several hosts need either --distributed alone, or all of --coordinator=HOST:PORT, "
            "--num_processes=N and --process_id=I, with I from 0 to N-1."
        )


def _connect(joining: Joining) -> None:
    jax.config.update("jax_enable_preemption_service", False)  # `stop_requests` takes SIGTERM.
    try:
        jax.distributed.initialize(
            joining.coordinator,
            joining.num_processes,
            joining.process_id,
            cluster_detection_method="deactivate" if joining.coordinator else None,
            coordinator_bind_address=bind_address(joining.coordinator),
            heartbeat_timeout_seconds=HEARTBEAT_SECONDS,
            shutdown_timeout_seconds=HEARTBEAT_SECONDS,
        )
    except ValueError as error:
        raise InputError(
            f"cannot find the other hosts ({error}). Outside a TPU pod and Slurm, pass "
            "--coordinator=HOST:PORT --num_processes=N --process_id=I."
        ) from error


def bind_address(coordinator: str | None) -> str | None:
    """None for every interface: a host's own name often resolves to loopback on that host."""
    is_loopback = re.fullmatch(r"(localhost|127(\.\d+){3}|\[::1\]):\d+", coordinator or "")
    return coordinator if is_loopback else None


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
    if not all_agree(refusal is not None) or refusal:
        raise refusal or InputError("process 0 refused to go on; its log gives the cause.")


def wait_for_all() -> None:
    all_agree(0)


def all_agree(value: int) -> bool:
    """Whether every host passed the same 32-bit value."""
    if jax.process_count() == 1:
        return True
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
