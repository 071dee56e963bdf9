"""BENSC with the LSTM encoder on LitBank. docs/results.md gives its time and score.

nner-jax --config=bensc_lstm_litbank
"""

from nner_jax.config import bundled, use_corpus


def get_config():
    config = use_corpus(bundled("bensc_lstm_genia"), "litbank")
    config.train.epochs = 6
    return config
