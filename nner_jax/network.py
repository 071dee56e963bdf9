"""Any encoder under any head."""

import math
from typing import Any

import flax.linen as nn
import jax
from jaxtyping import Array, Float

from nner_jax.batching import Batch
from nner_jax.encoders.base import PREPARED, Encoder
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
        vectors, platform = self.encoder(batch, training=False), batch.platform
        head, variables = self.head.unbind()  # A loop needs a pure function.

        def of_rows(part: tuple[Array, Batch]) -> Any:
            own = part[0], part[1]._replace(platform=platform), threshold
            spans: Any = head.apply(variables, *own, capacity, method="spans")
            trees = head.apply(variables, *own, method="derivations") if parse else None
            return spans._replace(derivations=trees)

        inputs = {name: array for name, array in batch.inputs.items() if name != PREPARED}
        whole, (rows, width, _) = (vectors, Batch(*batch[:2], inputs)), vectors.shape
        if not platform.head_slots:
            return of_rows(whole)
        height = math.gcd(rows, max(1, platform.head_slots // width))
        parts = jax.tree.map(lambda x: x.reshape(-1, height, *x.shape[1:]), whole)
        return jax.tree.map(lambda x: x.reshape(rows, *x.shape[2:]), jax.lax.map(of_rows, parts))
