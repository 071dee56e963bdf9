"""Attention, for transformers and for span classifiers."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float


def attend(
    query: Float[Array, "R Q D"],
    key: Float[Array, "R W D"],
    value: Float[Array, "R W D"],
    visible: Bool[Array, "R 1 Q W"],
    heads: int,
    half: bool = False,
) -> Float[Array, "R Q D"]:
    """Multi-head attention. With `half`, its factors are bfloat16."""
    dtype = jnp.bfloat16 if half else query.dtype
    q, k, v = (
        x.astype(dtype).reshape(*x.shape[:2], heads, -1).swapaxes(1, 2) for x in (query, key, value)
    )
    scores = jnp.einsum("rhqd,rhwd->rhqw", q, k, preferred_element_type=jnp.float32)
    scores = jnp.where(visible, scores * q.shape[-1] ** -0.5, -1e9)
    weights = jnp.exp(scores - jax.lax.stop_gradient(scores.max(axis=-1, keepdims=True)))
    # Dividing after the product leaves fewer numbers to divide.
    mixed = jnp.matmul(weights.astype(dtype), v, preferred_element_type=jnp.float32)
    return (mixed / weights.sum(axis=-1, keepdims=True)).swapaxes(1, 2).reshape(query.shape)
