"""BENSC with the LSTM encoder on LitBank. docs/results.md gives its time and score.

nner-jax --config=bensc_lstm_litbank
"""

from nner_jax.config import defaults, use_corpus


def get_config():
    config = use_corpus(defaults(encoder="lstm", head="bensc"), "litbank")
    config.train.average = 0.998
    config.train.epochs = 6
    return config
