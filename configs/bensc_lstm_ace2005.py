"""BENSC with the LSTM encoder on ACE2005. Not yet run on the corpus.

nner-jax --config=bensc_lstm_ace2005 --config.data.corpus_dir=LDC --config.data.split_lists=LISTS
"""

from nner_jax.config import bundled, use_corpus


def get_config():
    config = use_corpus(bundled("bensc_lstm_genia"), "ace2005")
    config.train.epochs = 20
    return config
