"""All that another package needs to write a head or an encoder. See docs/plugins.md."""

from nner_jax.encoders import Encoder
from nner_jax.heads import Head
from nner_jax.heads.spans import best_spans, legal_spans, span_loss

__all__ = ["Encoder", "Head", "best_spans", "legal_spans", "span_loss"]
