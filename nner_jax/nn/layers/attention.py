"""Attention, for transformers and for span classifiers."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from nner_jax.devices.platform import Platform


def attend(
    query: Float[Array, "R Q D"],
    key: Float[Array, "R W D"],
    value: Float[Array, "R W D"],
    visible: Bool[Array, "R 1 Q W"],
    heads: int,
    platform: Platform = Platform(),
) -> Float[Array, "R Q D"]:
    """Scaled dot-product attention with several heads."""
    dtype = jnp.bfloat16 if platform.half else query.dtype
    by_head = [
        vectors.astype(dtype).reshape(*vectors.shape[:2], heads, -1)
        for vectors in (query, key, value)
    ]
    _, length, _, size = by_head[0].shape
    # cuDNN never builds the table of scores, but it takes only such sizes.
    if platform.has_cudnn and platform.half and size in range(8, 129, 8) and length % 2 == 0:
        queries, keys, values = by_head
        mixed = jax.nn.dot_product_attention(
            queries, keys, values, mask=visible, implementation="cudnn"
        )
        return mixed.astype(query.dtype).reshape(query.shape)
    queries, keys, values = (vectors.swapaxes(1, 2) for vectors in by_head)
    scores = jnp.einsum("rhqd,rhwd->rhqw", queries, keys, preferred_element_type=jnp.float32)
    scores = jnp.where(visible, scores * size**-0.5, -1e9)
    weights = jnp.exp(scores - jax.lax.stop_gradient(scores.max(axis=-1, keepdims=True)))
    # Dividing after the product leaves fewer numbers to divide.
    mixed = jnp.matmul(weights.astype(dtype), values, preferred_element_type=jnp.float32)
    return (mixed / weights.sum(axis=-1, keepdims=True)).swapaxes(1, 2).reshape(query.shape)
