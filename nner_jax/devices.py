"""The mesh that every step runs on, and every choice that depends on its hardware."""

import contextlib
import functools
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from nner_jax.batching import Batch, Examples, Rows
from nner_jax.errors import InputError

USUAL_SLOTS = 1024  # Of the training batch that the configs are tuned for.
MOST_SLOTS = 16_384  # The largest whose recipe has been measured.
AXIS = "rows"
T = TypeVar("T")


@dataclass(frozen=True)
class Platform:
    """A CPU wants short loops over arrays that fit its cache, and an accelerator few large ones."""

    is_cpu: bool = True
    exact: bool = True  # No factor of a product is rounded.
    half: bool = False  # The large products have bfloat16 factors.
    has_cudnn: bool = False  # Its fused attention needs an Ampere GPU or a later one.
    training_slots: int = USUAL_SLOTS  # Of a batch, over all devices.
    prediction_slots: int = 1536
    head_slots: int = 0  # Of the rows that a head takes at a time when it predicts; 0 is all.
    coarse: bool = False  # A CPU predicts from an LSTM's states, which lie within ±1, in 8 bits.

    @classmethod
    def of(cls, mesh: Mesh, encoder: Any, predicts: bool = False) -> "Platform":
        """`encoder` is an encoder's config."""
        device, precision = mesh.devices[0], getattr(encoder, "precision", "float32")
        exact = precision == "float32"
        is_large = encoder.kind == "transformer"  # It has some fifty times the work for a slot.
        if device.platform == "cpu":
            half = precision == "bfloat16" and _cpu_has_half_products()
            slots, head = mesh.size * (1536 if is_large else 3072), 256 * (mesh.size == 1)
            coarse = predicts and encoder.kind == "lstm" and not exact
            return cls(True, exact, half, prediction_slots=slots, head_slots=head, coarse=coarse)
        # An AMD GPU has a name such as gfx942 there.
        generation = str(getattr(device, "compute_capability", "")).partition(".")[0]
        has_cudnn = generation.isdecimal() and int(generation) >= 8
        slots = USUAL_SLOTS * mesh.size * (1 if is_large else 4)
        return cls(False, exact, not exact, has_cudnn, min(slots, MOST_SLOTS), 8192 * mesh.size)

    @property
    def bits(self) -> int:
        """Of the factors in a product of an encoder's states."""
        return 8 if self.coarse else 16 if self.half else 32

    def tracing(self) -> contextlib.AbstractContextManager[Any]:
        """Unless it is told not to, an accelerator rounds float32 factors to bfloat16 or TF32."""
        return jax.default_matmul_precision("highest") if self.exact else contextlib.nullcontext()


@functools.cache
def _cpu_has_half_products() -> bool:
    """Only those under Linux are known."""
    described = Path("/proc/cpuinfo")
    return described.exists() and "avx512_bf16" in described.read_text()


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
    return jax.make_array_from_process_local_data(by_rows(mesh), local)


def place_whole(arrays: T, mesh: Mesh, shardings: Any = None) -> T:
    """Arrays that every host holds in full, replicated unless `shardings` says otherwise."""

    def place(array: np.ndarray, sharding: NamedSharding | None = None) -> jax.Array:
        return jax.make_array_from_callback(
            array.shape, sharding or replicated(mesh), array.__getitem__
        )

    return jax.tree.map(place, arrays, *([] if shardings is None else [shardings]))
