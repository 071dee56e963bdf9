from dataclasses import dataclass

import flax.linen as nn
import jax.numpy as jnp

from nner_jax.plugins import Encoder, Head, best_spans, legal_spans, span_loss


class WindowEncoder(Encoder):
    @dataclass(frozen=True)
    class Settings:
        kind: str = "window"  # The entry point's name. Other fields become config keys.
        size: int = 64

    @nn.compact
    def __call__(self, batch, training):
        words = nn.Embed(len(self.lexicon.words) + 1, self.config.size)(batch.inputs["words"])
        ids = jnp.pad(batch.segments, ((0, 0), (1, 1)))[..., None]  # Hide other sentences.
        before = jnp.roll(words, 1, 1) * (ids[:, :-2] == ids[:, 1:-1])
        after = jnp.roll(words, -1, 1) * (ids[:, 2:] == ids[:, 1:-1])
        return nn.relu(nn.Dense(self.config.size)(jnp.concatenate([before, words, after], -1)))


class EndsHead(Head):
    @dataclass(frozen=True)
    class Settings:
        kind: str = "ends"
        longest: int = 8

    @nn.compact
    def __call__(self, vectors):  # Logits by row, first word, length and label; label 0 is none.
        lasts = jnp.stack([jnp.roll(vectors, -n, 1) for n in range(self.config.longest)], 2)
        hidden = nn.relu(nn.Dense(64)(vectors)[:, :, None] + nn.Dense(64)(lasts))
        return nn.Dense(1 + self.label_count)(hidden)

    def loss(self, vectors, batch):
        legal = legal_spans(batch.segments, self.config.longest)
        return span_loss(nn.log_softmax(self(vectors)), batch.targets, legal)

    def spans(self, vectors, batch, threshold, capacity):
        return best_spans(nn.softmax(self(vectors))[..., 1:], batch.segments, threshold, capacity)
