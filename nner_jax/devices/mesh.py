"""The mesh that every step runs on, and how arrays get onto it."""

import functools
from collections.abc import Sequence
from typing import TypeVar

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from nner_jax.batching import Batch, Examples, Rows
from nner_jax.system.forks import claim_process

AXIS = "rows"
T = TypeVar("T")


def mesh_of(devices: Sequence[jax.Device]) -> Mesh:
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
    local_rows = rows.passages[first : first + per_device * len(mesh.local_devices)]
    return place_rows(examples.batch(Rows(rows.width, local_rows)), mesh)


def place_rows(local: T, mesh: Mesh) -> T:
    """Arrays of which each host holds the rows of its own devices."""
    return jax.make_array_from_process_local_data(by_rows(mesh), local)


def place_whole(arrays: T, mesh: Mesh, shardings: T | None = None) -> T:
    """Arrays that every host holds in full, replicated unless `shardings` says otherwise."""

    def place(array: np.ndarray, sharding: NamedSharding) -> jax.Array:
        return jax.make_array_from_callback(array.shape, sharding, array.__getitem__)

    if shardings is None:
        return jax.tree.map(lambda array: place(array, replicated(mesh)), arrays)
    return jax.tree.map(place, arrays, shardings)


def gather(arrays: T, mesh: Mesh) -> T:
    """Whole copies of possibly sharded arrays, on every device."""
    if all(array.is_fully_replicated for array in jax.tree.leaves(arrays)):
        return arrays
    return _gatherer(mesh)(arrays)


@functools.cache
def _gatherer(mesh: Mesh) -> jax.stages.Wrapped:
    return jax.jit(lambda arrays: arrays, out_shardings=replicated(mesh))
