"""BENSC with the LSTM encoder on GUM. docs/results.md gives its time and score.

nner-jax --config=bensc_lstm_gum
"""

from nner_jax.config import bundled, defaults, use_corpus


def get_config():
    config = use_corpus(bundled("rbm_genia"), "gum")
    # A type often depends on a noun that the small training set lacks.
    config.encoder.update(freeze_vectors=True, extra_words=30_000, word_size=300)
    config.encoder.rare_word_dropout = 0.1
    config.head = defaults(head="bensc").head
    config.head.spans_per_word = 2.0
    config.train.epochs = 9
    return config
