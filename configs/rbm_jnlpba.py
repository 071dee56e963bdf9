"""RBM on JNLPBA, which is flat. docs/results.md gives its time and score.

nner-jax --config=rbm_jnlpba
"""

from nner_jax.config import bundled, use_corpus


def get_config():
    config = use_corpus(bundled("custom"), "jnlpba")
    config.encoder.affix_size = 64
    config.train.epochs = 4
    return config
