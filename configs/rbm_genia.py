"""RBM on GENIA, tuned on dev. docs/results.md gives its time and score.

nner-jax --config=rbm_genia
"""

from nner_jax.config import defaults, use_corpus


def get_config():
    config = defaults(encoder="lstm", head="rbm")
    use_corpus(config, "genia")
    config.encoder.character_window = 8
    config.encoder.affix_size = 64
    config.encoder.neighbour_weight = 0.1
    config.train.epochs = 12
    config.train.weight_decay = 0.05
    config.train.average = 0.998
    return config
