"""A side task for the word BiLSTM: each direction guesses the word that it will read next."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from nner_jax.batching.vocabulary import UNKNOWN

CLASSES = 1000  # The commonest words, one class for all others, and one for a passage's edge.
HIDDEN_SIZE = 64
_EDGE = CLASSES - 1


class NeighbourLoss(nn.Module):
    """Every word gives a signal, where few are in entities. Prediction never runs this."""

    @nn.compact
    def __call__(
        self,
        vectors: Float[Array, "R W both"],
        words: Int[Array, "R W"],
        segments: Int[Array, "R W"],
    ) -> Float[Array, ""]:
        """The summed cross-entropy. `vectors` come from the first layer: later ones see ahead."""
        total = jnp.zeros(())
        halves = jnp.split(vectors.reshape(words.size, -1), 2, axis=-1)  # Faster when flat.
        for name, states, wanted in zip(
            ("next", "previous"), halves, neighbours(words, segments), strict=True
        ):
            hidden = jnp.tanh(nn.Dense(HIDDEN_SIZE, name=f"{name}_hidden")(states))
            logits = nn.Dense(CLASSES, name=f"{name}_word")(hidden)
            right = jnp.take_along_axis(logits, wanted.reshape(-1, 1), axis=1)[:, 0]
            total += jnp.where(segments.ravel() > 0, jax.nn.logsumexp(logits, -1) - right, 0).sum()
        return total


def neighbours(
    words: Int[Array, "R W"], segments: Int[Array, "R W"]
) -> tuple[Int[Array, "R W"], Int[Array, "R W"]]:
    """The class of each word's successor, and that of its predecessor."""
    classes = jnp.where(words < _EDGE, words, UNKNOWN)
    joined = segments[:, 1:] == segments[:, :-1]
    after, before = (jnp.where(joined, part, _EDGE) for part in (classes[:, 1:], classes[:, :-1]))
    edge = jnp.full_like(classes[:, :1], _EDGE)
    return jnp.hstack([after, edge]), jnp.hstack([edge, before])
