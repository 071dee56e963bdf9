"""BENSC with the LSTM encoder on GUM. docs/results.md gives its time and score.

nner-jax --config=bensc_lstm_gum
"""

from nner_jax.config import bundled, use_corpus


def get_config():
    config = use_corpus(bundled("bensc_lstm_genia"), "gum")
    config.head.spans_per_word = 2.0
    config.train.epochs = 12
    return config
