"""RBM on CoNLL03, which is flat and licensed. Not yet run on the corpus.

nner-jax --config=rbm_conll03 --config.data.corpus_dir=FOLDER
"""

from nner_jax.config import bundled, use_corpus


def get_config():
    config = use_corpus(bundled("custom"), "conll03")
    config.encoder.capitals = 0.06  # It has many headlines.
    config.train.epochs = 12
    return config
