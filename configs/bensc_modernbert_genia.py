"""BENSC on ModernBERT-base, with context. Not yet run to its end, so not tuned.

nner-jax --config=bensc_modernbert_genia
"""

from nner_jax.config import bundled


def get_config():
    config = bundled("bensc_minilm_genia")
    config.encoder.model = "answerdotai/ModernBERT-base"
    config.train.update(encoder_learning_rate=1e-4, layer_decay=0.96)
    return config
