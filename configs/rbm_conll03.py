"""RBM on CoNLL03, which is flat and licensed. Not yet run on the corpus.

nner-jax --config=rbm_conll03 --config.data.corpus_dir=FOLDER
"""

from nner_jax.config import bundled, use_corpus


def get_config():
    return use_corpus(bundled("rbm_genia"), "conll03")
