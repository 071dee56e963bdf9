"""BENSC with the LSTM encoder on GUM. docs/results.md gives its time and score.

nner-jax --config=bensc_lstm_gum
"""

from nner_jax.config import bundled, defaults


def get_config():
    config = bundled("rbm_gum")
    config.head = defaults(head="bensc").head
    config.head.spans_per_word = 2.0
    return config
