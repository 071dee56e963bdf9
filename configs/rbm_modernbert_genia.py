"""RBM on ModernBERT-base, with context. docs/results.md gives its time and score.

nner-jax --config=rbm_modernbert_genia
"""

from nner_jax.config import bundled, defaults


def get_config():
    config = bundled("bensc_modernbert_genia")
    config.head = defaults(head="rbm").head
    config.encoder.precision = "bfloat16"
    return config
