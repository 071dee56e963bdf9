"""BENSC on all-MiniLM-L6-v2, a transformer for laptops. docs/results.md gives its time and score.

nner-jax --config=bensc_minilm_genia
"""

from nner_jax.config import bundled, use_corpus


def get_config():
    config = use_corpus(bundled("custom_transformer"), "genia")
    config.train.epochs = 3
    return config
