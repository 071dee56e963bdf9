"""The mesh that every step runs on. One device is a mesh of one."""

import contextlib
import functools
import os
from typing import Any, TypeVar

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from nner_jax.batching import Batch, Examples, Rows
from nner_jax.errors import InputError

AXIS = "rows"
T = TypeVar("T")


@functools.cache
def _first_process() -> int:
    return os.getpid()


def claim_process() -> None:
    """A fork lacks JAX's threads, and would wait for them for ever."""
    if _first_process() != os.getpid():
        raise InputError(
            "a model cannot run in a fork of a process that has run one. Call "
            'multiprocessing.set_start_method("spawn") first, or use one process.'
        )


def mesh_of(devices: list[jax.Device]) -> Mesh:
    """A line of devices, host by host, so that each host owns consecutive rows."""
    claim_process()
    return Mesh(np.array(sorted(devices, key=lambda device: device.process_index)), (AXIS,))


def by_rows(mesh: Mesh) -> NamedSharding:
    return NamedSharding(mesh, PartitionSpec(AXIS))


def replicated(mesh: Mesh) -> NamedSharding:
    return NamedSharding(mesh, PartitionSpec())


def place_batch(examples: Examples, rows: Rows, mesh: Mesh) -> Batch:
    """The global batch, of which this host builds only its own rows.

    The rows must divide evenly among the devices.
    """
    per_device = len(rows.passages) // mesh.size
    first = list(mesh.devices).index(mesh.local_devices[0]) * per_device
    own = rows.passages[first : first + per_device * len(mesh.local_devices)]
    return place_rows(examples.batch(Rows(rows.width, own)), mesh)


def place_rows(local: T, mesh: Mesh) -> T:
    placed: T = jax.make_array_from_process_local_data(by_rows(mesh), local)
    return placed


def place_whole(arrays: T, mesh: Mesh, shardings: Any = None) -> T:
    """Arrays that every host holds in full, replicated unless `shardings` says otherwise."""

    def place(array: np.ndarray, sharding: NamedSharding | None = None) -> jax.Array:
        return jax.make_array_from_callback(
            array.shape, sharding or replicated(mesh), array.__getitem__
        )

    placed: T = jax.tree.map(place, arrays, *([] if shardings is None else [shardings]))
    return placed


def full_precision() -> contextlib.AbstractContextManager[Any]:
    """For tracing a step. Accelerators would round float32 factors to bfloat16 or TF32."""
    return jax.default_matmul_precision("highest")
