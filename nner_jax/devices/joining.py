"""How hosts find each other, share a machine's GPUs, and end together on a mistake."""

import ast
import contextlib
import logging
import os
import re
import socket
import threading
import time
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import NoReturn

import jax
from jax._src import distributed
from jax._src.clusters import ClusterEnv

from nner_jax.config.joining import Joining
from nner_jax.core.errors import InputError, PreemptedError
from nner_jax.devices import hosts

log = logging.getLogger(__name__)
HEARTBEAT_SECONDS = 60  # A host that is silent for this long ends the others.
_POLL_SECONDS = 0.2
_FAREWELL_SECONDS = 10
_REFUSAL = "nner/refusal"


@contextlib.contextmanager
def joined(joining: Joining) -> Iterator[None]:
    """Joins the other hosts, if there are any, for the time of the block."""
    if not joining.has_other_hosts:
        yield
        return
    _check(joining)
    _connect(joining)
    finished = threading.Event()
    watcher = threading.Thread(target=_watch_for_refusal, args=(finished,))
    watcher.start()
    try:
        _share_gpus()
        if not hosts.is_primary():
            logging.getLogger("nner_jax").setLevel(logging.ERROR)
        # The first collective connects the hosts, and gives up after 30 seconds. Later ones wait.
        hosts.all_agree(0)
        yield
        hosts.wait_for_all()
    except InputError as error:
        with contextlib.suppress(jax.errors.JaxRuntimeError):  # Another host was first.
            hosts.coordinator().key_value_set(_REFUSAL, ascii(str(error)))
        watcher.join()
    except PreemptedError:
        raise  # All hosts end together.
    except Exception as error:
        watcher.join(5 * _POLL_SECONDS)  # It may only follow from another host's refusal.
        # The others wait in a collective, so JAX's orderly shutdown would only wait for them.
        log.error("nner-jax: process %d stopped: %s", jax.process_index(), error)
        os._exit(1)
    finally:
        finished.set()
        watcher.join()


def _watch_for_refusal(finished: threading.Event) -> None:
    """A thread, since the main one may be waiting in a collective for the host that refused."""
    while not finished.wait(_POLL_SECONDS):
        with contextlib.suppress(jax.errors.JaxRuntimeError):  # There is none.
            _end_with(ast.literal_eval(hosts.coordinator().key_value_try_get(_REFUSAL)))


def _end_with(message: str) -> NoReturn:
    log.error("nner-jax: %s", message)
    with contextlib.suppress(jax.errors.JaxRuntimeError):
        hosts.coordinator().wait_at_barrier("nner/farewell", 1000 * _FAREWELL_SECONDS)
    if distributed.global_state.process_id == 0:
        time.sleep(2 * _POLL_SECONDS)  # A host aborts if the coordinator goes first.
    os._exit(2)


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
    address = joining.coordinator or os.environ.get("JAX_COORDINATOR_ADDRESS")
    if not address:
        address, *_ = ClusterEnv.auto_detect_unset_distributed_params(*[None] * 6)
    try:
        jax.distributed.initialize(
            address,
            joining.num_processes,
            joining.process_id,
            cluster_detection_method="deactivate" if joining.coordinator else None,
            coordinator_bind_address=address and bind_address(address),
            heartbeat_timeout_seconds=HEARTBEAT_SECONDS,
            shutdown_timeout_seconds=HEARTBEAT_SECONDS,
        )
    except ValueError as error:
        raise InputError(
            f"cannot find the other hosts ({error}). Outside a TPU pod and Slurm, pass "
            "--coordinator=HOST:PORT --num_processes=N --process_id=I."
        ) from error


def bind_address(address: str) -> str:
    """Where process 0 listens. JAX would take every interface."""
    if stated := os.environ.get("JAX_COORDINATOR_BIND_ADDRESS"):
        return stated
    name = address.rpartition(":")[0]
    if name.partition(".")[0] == socket.gethostname().partition(".")[0] != "localhost":
        with contextlib.suppress(OSError):
            if socket.gethostbyname(name).startswith("127."):
                log.warning(
                    "%s stands for loopback on that machine, so no other can join. If one should, "
                    "put an address that it can reach in JAX_COORDINATOR_BIND_ADDRESS.",
                    address,
                )
    return address


def _share_gpus() -> None:
    """Processes that see the same GPUs of one machine each take a part of them."""
    state = distributed.global_state
    machine = f"{socket.gethostname()} {os.environ.get('CUDA_VISIBLE_DEVICES')}"
    hosts.coordinator().key_value_set(f"nner/machine/{state.process_id}", machine)
    machines = [
        hosts.coordinator().blocking_key_value_get(f"nner/machine/{process}", hosts.PATIENCE_MS)
        for process in range(state.num_processes)
    ]
    sharing = [process for process, other in enumerate(machines) if other == machine]
    is_chosen = jax.config.values["jax_cuda_visible_devices"] != "all"  # As under Slurm.
    if len(sharing) > 1 and not is_chosen and (gpus := _visible_gpus()):
        taken = gpu_share(gpus, sharing.index(state.process_id), len(sharing))
        jax.config.update("jax_cuda_visible_devices", ",".join(map(str, taken)))


def gpu_share(gpus: int, place: int, processes: int) -> range:
    if gpus % processes:
        raise InputError(
            f"{processes} processes cannot share the {gpus} GPU(s) of one machine evenly. Start "
            "one for each GPU or one in all, or give each its own CUDA_VISIBLE_DEVICES."
        )
    each = gpus // processes
    return range(place * each, (place + 1) * each)


def _visible_gpus() -> int:
    """Without asking JAX, which would claim them."""
    has_plugin = any("cuda" in point.name for point in metadata.entry_points(group="jax_plugins"))
    if not has_plugin or jax.config.values["jax_platforms"] == "cpu":
        return 0
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return len(re.findall(r"(?<![^,])[^,-][^,]*", listed))
    return len(list(Path("/dev").glob("nvidia[0-9]*")))
