"""Matrix products of bfloat16 factors."""

import math
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float


@jax.custom_vjp
def half_product(
    inputs: Float[Array, "*rows I"], kernel: Float[Array, "I O"]
) -> Float[Array, "*rows O"]:
    """Factors are rounded, and sums are float32: a processor's fast path needs just that.

    The gradient is written out, since autodiff would multiply in float32.
    """
    return _forward(inputs, kernel)[0]


def _multiply(left: Array, right: Array) -> Array:
    return jnp.matmul(left, right, preferred_element_type=jnp.float32)


def _forward(inputs: Array, kernel: Array) -> tuple[Array, tuple[Array, Array]]:
    rounded = inputs.astype(jnp.bfloat16), kernel.astype(jnp.bfloat16)
    return _multiply(*rounded), rounded


def _backward(rounded: tuple[Array, Array], d_outputs: Array) -> tuple[Array, Array]:
    (inputs, kernel), d_outputs = rounded, d_outputs.astype(jnp.bfloat16)
    by_column = _transposed(inputs.reshape(-1, len(kernel)))
    d_kernel = _multiply(by_column, d_outputs.reshape(-1, kernel.shape[1]))
    return _multiply(d_outputs, _transposed(kernel)), d_kernel


def _transposed(matrix: Float[Array, "I O"]) -> Float[Array, "O I"]:
    """On a CPU, a product that XLA has merged with a transposition falls back to float32.

    So the values are moved first: as plain bits, and in tiles that fit the cache.
    """
    if jax.default_backend() != "cpu":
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
        return half_product(inputs, kernel)

    return nn.Dense(size, bias, dot_general=product if half else None, name=name)
