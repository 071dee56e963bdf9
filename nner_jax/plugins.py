"""All that another package needs to write a head or an encoder. See docs/plugins.md."""

from nner_jax.nn.encoders import Encoder
from nner_jax.nn.heads import Head
from nner_jax.nn.heads.spans import best_spans, legal_spans, span_loss

__all__ = ["Encoder", "Head", "best_spans", "legal_spans", "span_loss"]
