"""Any encoder under any head."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import numpy as np
from jaxtyping import Array, Float

from nner_jax.batching import Batch
from nner_jax.nn.encoders import Encoder
from nner_jax.nn.encoders.base import PREPARED
from nner_jax.nn.heads import Head, ScoredSpans

Variables = dict[str, Any]  # By collection: "params" are trained and "constants" are not.


class Thresholds(NamedTuple):
    lowest: Float[Any, ""]  # Spans are returned down to this.
    # What the user takes for an entity. Parses and the count of candidates follow it.
    chosen: Float[Any, ""]

    @classmethod
    def at(cls, threshold: float, lowest: float = 1.0) -> "Thresholds":
        return cls(np.float32(min(lowest, threshold)), np.float32(threshold))


class Network(nn.Module):
    encoder: Encoder
    head: Head

    def loss(self, batch: Batch) -> Float[Array, ""]:
        """The head's loss, and whatever was sown in the collection "losses"."""
        loss = self.head.loss(self.encoder(batch, training=True), batch)
        return sum(jax.tree.leaves(self.variables.get("losses", {})), loss)

    def spans(
        self, batch: Batch, thresholds: Thresholds, capacity: int, parse: bool
    ) -> ScoredSpans:
        """Each row's best spans, at most `capacity` of them."""
        vectors = self.encoder(batch, training=False)
        head, variables = self.head.unbind()  # A loop needs a pure function.

        def score_rows(part: tuple[Array, Batch]) -> ScoredSpans:
            row_vectors, rows = part
            rows = rows._replace(platform=batch.platform)
            run: Callable[..., Any] = functools.partial(head.apply, variables, row_vectors, rows)
            spans: ScoredSpans = run(thresholds.lowest, capacity, method="spans")
            return spans._replace(
                boundaries=run(thresholds.chosen, method="boundaries"),
                derivations=run(thresholds.chosen, method="derivations") if parse else None,
            )

        # Only arrays that are by row can be divided into groups of rows.
        inputs = {name: array for name, array in batch.inputs.items() if name != PREPARED}
        whole = vectors, Batch(batch.segments, batch.hashes, inputs, cases=batch.cases)
        if not batch.platform.head_slots:
            return score_rows(whole)
        rows, width, _ = vectors.shape
        height = math.gcd(rows, max(1, batch.platform.head_slots // width))
        groups = jax.tree.map(lambda array: array.reshape(-1, height, *array.shape[1:]), whole)
        scored = jax.lax.map(score_rows, groups)
        return jax.tree.map(lambda array: array.reshape(rows, *array.shape[2:]), scored)


def variables_of(module: str, variables: Variables) -> Variables:
    """The share of "encoder" or of "head" in a network's variables."""
    return {name: group[module] for name, group in variables.items() if module in group}
