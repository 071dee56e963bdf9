"""RBM on GUM, where most entities are nested. docs/results.md gives its time and score.

nner-jax --config=rbm_gum
"""

from nner_jax.config import bundled, use_corpus


def get_config():
    config = use_corpus(bundled("custom"), "gum")
    config.train.update(max_steps=1000, eval_every=1000)
    return config
