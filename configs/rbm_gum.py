"""RBM on GUM, where most entities are nested. docs/results.md gives its time and score.

nner-jax --config=rbm_gum
"""

from nner_jax.config import bundled, use_corpus


def get_config():
    return use_corpus(bundled("rbm_genia"), "gum")
