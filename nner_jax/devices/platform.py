"""Every choice that depends on the hardware."""

import contextlib
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
from jax.sharding import Mesh


@dataclass(frozen=True)
class Platform:
    """How to compute on a mesh.

    A CPU wants short loops over arrays that fit its cache, and an accelerator few large ones.
    """

    is_cpu: bool = True
    exact: bool = True  # No factor of a product is rounded.
    half: bool = False  # The large products have bfloat16 factors.
    has_cudnn: bool = False  # Its fused attention needs an Ampere GPU or a later one.
    prediction_slots: int = 1536
    small_batch_rows: int = 4  # A few sentences should not wait for a full batch of padding.
    head_slots: int = 0  # Of the rows that a head takes at a time when it predicts; 0 is all.
    coarse: bool = False  # A CPU predicts from an LSTM's states, which lie within ±1, in 8 bits.

    @classmethod
    def of(cls, mesh: Mesh, encoder: Any, predicts: bool = False) -> "Platform":
        """`encoder` is the config of an encoder, which may be a plug-in's."""
        device = mesh.devices[0]
        precision = getattr(encoder, "precision", "float32")
        exact = precision == "float32"
        is_large = encoder.kind == "transformer"  # It has some fifty times the work for a slot.
        if device.platform == "cpu":
            return cls(
                exact=exact,
                half=precision == "bfloat16" and _cpu_has_half_products(),
                prediction_slots=mesh.size * (1536 if is_large else 3072),
                head_slots=256 if mesh.size == 1 else 0,
                coarse=predicts and encoder.kind == "lstm" and not exact,
            )
        # An AMD GPU has a name such as gfx942 there.
        generation = str(getattr(device, "compute_capability", "")).partition(".")[0]
        return cls(
            is_cpu=False,
            exact=exact,
            half=not exact,
            has_cudnn=generation.isdecimal() and int(generation) >= 8,
            prediction_slots=8192 * mesh.size,
            small_batch_rows=32,
        )

    @property
    def bits(self) -> int:
        """The width of the factors in a product of an encoder's states."""
        if self.coarse:
            return 8
        return 16 if self.half else 32

    def tracing(self) -> contextlib.AbstractContextManager[object]:
        """Unless it is told not to, an accelerator rounds float32 factors to bfloat16 or TF32."""
        return jax.default_matmul_precision("highest") if self.exact else contextlib.nullcontext()


@functools.cache
def _cpu_has_half_products() -> bool:
    """Only those under Linux are known."""
    described = Path("/proc/cpuinfo")
    return described.exists() and "avx512_bf16" in described.read_text()
