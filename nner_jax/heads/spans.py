"""Tables of spans, indexed by first word and length."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int, Shaped


def at_last_word(values: Shaped[Array, "R W"], lengths: int) -> Shaped[Array, "R W S"]:
    """The value at the last word of each span; zero where that lies past the row."""
    last = jnp.arange(values.shape[1])[:, None] + jnp.arange(lengths)
    return jnp.pad(values, ((0, 0), (0, lengths)))[:, last]


def legal_spans(segments: Int[Array, "R W"], lengths: int) -> Bool[Array, "R W S"]:
    """The spans that lie within one passage."""
    first = segments[..., None]
    return (first > 0) & (first == at_last_word(segments, lengths))


def shift(values: Array) -> Array:
    """Gives each word the value of the next. What wraps around reaches only illegal spans."""
    return jnp.roll(values, -1, axis=-1)


def usual_length(gold: Int[np.ndarray, "entities 3"]) -> int:
    """The length that covers 99% of the entities."""
    return int(np.quantile(gold[:, 1] - gold[:, 0] + 1, 0.99, method="inverted_cdf"))
