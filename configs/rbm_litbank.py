"""RBM on LitBank. docs/results.md gives its time and score.

nner-jax --config=rbm_litbank
"""

from nner_jax.config import bundled, use_corpus


def get_config():
    config = use_corpus(bundled("custom"), "litbank")
    config.train.epochs = 6
    return config
