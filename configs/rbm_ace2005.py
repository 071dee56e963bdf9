"""RBM on ACE2005, in the usual split and not the paper's random one. Not yet run on the corpus.

nner-jax --config=rbm_ace2005 --config.data.corpus_dir=LDC --config.data.split_lists=LISTS
"""

from nner_jax.config import bundled, use_corpus


def get_config():
    config = use_corpus(bundled("rbm_genia"), "ace2005")
    config.train.epochs = 20
    return config
