"""RBM's composed form, in which a cell carries a vector and a head word."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from nner_jax.batching import Batch, Targets
from nner_jax.nn.heads.rbm.composition import fill_heads, pass_cells
from nner_jax.nn.heads.rbm.head import RbmHead
from nner_jax.nn.heads.rbm.span_network import SpanNetwork
from nner_jax.nn.heads.spans import legal_spans, look_up


class ComposedRbm(RbmHead):
    """A span takes the type of its head word (Eq. 3), and hears of the spans in and around it."""

    def right_share(
        self, lefts: Float[Array, "K C R W"], rights: Float[Array, "K C R W"]
    ) -> Float[Array, "K R W"]:
        return jax.nn.sigmoid(rights - lefts)[:, 0]

    def cell_loss(self, cells: Float[Array, "S C R W"], targets: Targets) -> Float[Array, ""]:
        """The cross-entropy of heads: a span's strength less that of the words that may head it."""
        strengths = cells[:, 0].transpose(1, 2, 0)
        heads = targets._replace(first=targets.head_first, last=targets.head_last)
        losses = look_up(strengths, targets) - look_up(strengths, heads)
        reached = targets.last - targets.first < strengths.shape[2]
        return self.config.head_weight * jnp.where(reached, targets.weight * losses, 0).sum()

    @nn.compact
    def __call__(
        self, vectors: Float[Array, "R W D"], batch: Batch
    ) -> tuple[Float[Array, "R W S Y"], Float[Array, "S 1 R W"]]:
        lengths = min(self.max_span_length, vectors.shape[1])
        labels = self.label_count + 1
        size = self.config.cell_size
        legal = legal_spans(batch.segments, lengths).transpose(2, 0, 1)
        types = nn.Dense(labels, use_bias=False, name="types")(vectors)
        strengths, features = jnp.split(nn.Dense(1 + size, name="words")(vectors), [1], axis=-1)
        values = jnp.concatenate([types, features], axis=-1)
        strengths = strengths[..., 0]
        if not self.config.modification:  # Every word is as likely a head as any other.
            strengths = jnp.zeros_like(strengths)
        strengths, of_head = fill_heads(strengths, values, lengths, batch.platform.is_cpu)
        network = SpanNetwork(self.config, batch.platform, labels, size, name="spans")
        logits, evidence = jnp.split(of_head + network(vectors, lengths), [labels], axis=-1)

        contracting = nn.initializers.variance_scaling(0.5, "fan_in", "normal")
        upward = self.param("up", contracting, (2 * size, size))
        downward = self.param("down", contracting, (2 * size, size))
        inside = pass_cells(evidence, upward, legal, upward=True)
        around = pass_cells(nn.Dense(size, name="turn")(inside), downward, legal, upward=False)
        verdict = nn.Dense(labels, use_bias=False, name="verdict")
        logits += verdict(jnp.concatenate([inside, around], axis=-1))
        return logits.transpose(1, 2, 0, 3), strengths[:, None]
