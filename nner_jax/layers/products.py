"""Matrix products of bfloat16 factors."""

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
    d_kernel = _multiply(inputs.reshape(-1, len(kernel)).T, d_outputs.reshape(-1, kernel.shape[1]))
    return _multiply(d_outputs, kernel.T), d_kernel


half_product.defvjp(_forward, _backward)


def dense(size: int, name: str, half: bool, bias: bool = True) -> nn.Dense:
    """A layer with float32 weights and results, whose product is a `half_product` on request."""

    def product(inputs: Array, kernel: Array, *_: Any, **__: Any) -> Array:
        return half_product(inputs, kernel)

    return nn.Dense(size, bias, dot_general=product if half else None, name=name)
