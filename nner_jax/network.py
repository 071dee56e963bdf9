"""Any encoder under any head."""

from typing import Any

import flax.linen as nn
import jax
from jaxtyping import Array, Float

from nner_jax.batching import Batch
from nner_jax.encoders import Encoder
from nner_jax.heads import Head, ScoredSpans

Variables = dict[str, Any]  # By collection: "params" are trained and "constants" are not.


class Network(nn.Module):
    encoder: Encoder
    head: Head

    def loss(self, batch: Batch) -> Float[Array, ""]:
        """The head's loss, and whatever was sown in the collection "losses"."""
        loss = self.head.loss(self.encoder(batch, training=True), batch)
        return sum(jax.tree.leaves(self.variables.get("losses", {})), loss)

    def spans(
        self, batch: Batch, threshold: Float[Array, ""], capacity: int, parse: bool
    ) -> ScoredSpans:
        vectors = self.encoder(batch, training=False)
        spans = self.head.spans(vectors, batch, threshold, capacity)
        if parse:
            return spans._replace(derivations=self.head.derivations(vectors, batch, threshold))
        return spans
