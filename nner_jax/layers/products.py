"""Matrix products of bfloat16 factors."""

import functools
import math
from pathlib import Path
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float


@functools.cache
def has_half_products() -> bool:
    """Whether they are faster here. Of CPUs, only those under Linux are known."""
    described = Path("/proc/cpuinfo")
    is_cpu = jax.default_backend() == "cpu"
    return not is_cpu or (described.exists() and "avx512_bf16" in described.read_text())


@jax.custom_vjp
def half_product(
    inputs: Float[Array, "*rows I"], kernel: Float[Array, "I O"]
) -> Float[Array, "*rows O"]:
    """Factors are rounded, and sums are float32: a processor's fast path needs just that.

    The gradient is written out, since autodiff would multiply in float32.
    """
    return _forward(inputs, kernel)[0]


def multiply(left: Array, right: Array, half: bool = True) -> Array:
    if not half:
        return left @ right
    return jnp.matmul(rounded(left), rounded(right), preferred_element_type=jnp.float32)


def rounded(values: Array, half: bool = True) -> Array:
    return values.astype(jnp.bfloat16) if half else values


def _forward(inputs: Array, kernel: Array) -> tuple[Array, tuple[Array, Array]]:
    factors = rounded(inputs), rounded(kernel)
    return multiply(*factors), factors


def _backward(factors: tuple[Array, Array], d_outputs: Array) -> tuple[Array, Array]:
    inputs, kernel = factors
    by_column = transposed(inputs.reshape(-1, len(kernel)))
    d_kernel = multiply(by_column, d_outputs.reshape(-1, kernel.shape[1]))
    return multiply(d_outputs, transposed(kernel)), d_kernel


def transposed(matrix: Float[Array, "I O"]) -> Float[Array, "O I"]:
    """On a CPU, a product that XLA has merged with a transposition falls back to float32.

    So the values are moved first: as plain bits, and in tiles that fit the cache.
    """
    if matrix.dtype != jnp.bfloat16 or jax.default_backend() != "cpu":
        return matrix.T
    height, width = matrix.shape
    side, settle = math.gcd(height, width, 32), jax.lax.optimization_barrier
    tiles = matrix.view(jnp.uint16).reshape(height // side, side, width // side, side)
    tiles = settle(tiles.transpose(2, 0, 1, 3).ravel()).reshape(width // side, -1, side, side)
    return settle(tiles.transpose(0, 3, 1, 2).ravel()).reshape(width, height).view(matrix.dtype)


half_product.defvjp(_forward, _backward)


def dense(size: int, name: str, half: bool, bias: bool = True) -> nn.Dense:
    """A layer with float32 weights and results, whose product is a `half_product` on request."""

    def product(inputs: Array, kernel: Array, *_: Any, **__: Any) -> Array:
        if half:
            return half_product(inputs, kernel)
        # With one axis of rows, the kernel's gradient needs no transposed copy.
        return (inputs.reshape(-1, len(kernel)) @ kernel).reshape(*inputs.shape[:-1], size)

    return nn.Dense(size, bias, dot_general=product, name=name)
