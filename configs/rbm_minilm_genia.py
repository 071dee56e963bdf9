"""RBM on all-MiniLM-L6-v2, a transformer for laptops. docs/results.md says what has been measured.

nner-jax --config=rbm_minilm_genia
"""

from nner_jax.config import bundled, defaults, use_corpus


def get_config():
    config = use_corpus(bundled("custom_transformer"), "genia")
    config.head = defaults(head="rbm").head
    config.train.epochs = 3
    return config
