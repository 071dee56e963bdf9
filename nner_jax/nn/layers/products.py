"""Matrix products of rounded factors."""

import functools
import math
from collections.abc import Callable

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float


@jax.custom_vjp
def half_product(
    inputs: Float[Array, "*rows I"], kernel: Float[Array, "I O"]
) -> Float[Array, "*rows O"]:
    """A product with bfloat16 factors and float32 sums, which is a processor's fast path.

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
    if matrix.dtype != jnp.bfloat16:
        return matrix.T
    return jax.lax.platform_dependent(matrix, cpu=_moved_in_tiles, default=jnp.transpose)


def _moved_in_tiles(matrix: Array) -> Array:
    height, width = matrix.shape
    side = math.gcd(height, width, 32)
    settle = jax.lax.optimization_barrier
    tiles = matrix.view(jnp.uint16).reshape(height // side, side, width // side, side)
    tiles = settle(tiles.transpose(2, 0, 1, 3).ravel()).reshape(width // side, -1, side, side)
    return settle(tiles.transpose(0, 3, 1, 2).ravel()).reshape(width, height).view(matrix.dtype)


half_product.defvjp(_forward, _backward)


def product(
    inputs: Float[Array, "*rows I"], kernel: Float[Array, "I O"], bits: int
) -> Float[Array, "*rows O"]:
    if bits == 16:
        return half_product(inputs, kernel)
    # With one axis of rows, the kernel's gradient needs no transposed copy.
    rows = inputs.reshape(-1, len(kernel))
    return product_with(kernel, bits)(rows).reshape(*inputs.shape[:-1], -1)


def product_with(kernel: Float[Array, "I O"], bits: int) -> Callable[[Array], Array]:
    """A function that multiplies by `kernel`, so that a loop rounds it only once.

    With 8 bits, inputs must lie within ±1.
    """
    if bits > 8:
        kernel = rounded(kernel, bits == 16)
        return lambda inputs: multiply(inputs, kernel, bits == 16)
    unit = jnp.abs(kernel).max(axis=0) / 127 + 1e-30
    whole = jnp.rint(kernel / unit).astype(jnp.int8)
    scale = unit / 127
    dot = functools.partial(jnp.dot, preferred_element_type=jnp.int32)
    return lambda inputs: scale * dot(jnp.rint(127 * inputs).astype(jnp.int8), whole)


def dense(size: int, name: str, bits: int, bias: bool = True) -> nn.Dense:
    """A layer with float32 weights and results, whose product's factors have so many `bits`."""

    def dot_general(inputs: Array, kernel: Array, *_: object, **__: object) -> Array:
        return product(inputs, kernel, bits)

    return nn.Dense(size, bias, dot_general=dot_general, name=name)
