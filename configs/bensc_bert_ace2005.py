"""BENSC on bert-base-cased on ACE2005. Not yet run on the corpus.

nner-jax --config=bensc_bert_ace2005 --config.data.corpus_dir=LDC --config.data.split_lists=LISTS
"""

from nner_jax.config import bundled, use_corpus


def get_config():
    config = use_corpus(bundled("bensc_bert_genia"), "ace2005")
    config.train.epochs = 10
    return config
