"""BENSC on ModernBERT-base, with context. docs/results.md gives its time and score.

nner-jax --config=bensc_modernbert_genia
"""

from nner_jax.config import bundled


def get_config():
    config = bundled("bensc_minilm_genia")
    config.encoder.update(model="answerdotai/ModernBERT-base", dropout=0.0)
    config.train.update(encoder_learning_rate=1.2e-4, layer_decay=0.97, average=0.0)
    config.train.update(epochs=2, checkpoint_every=150)
    return config
