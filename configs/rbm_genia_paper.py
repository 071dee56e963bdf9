"""RBM on GENIA with the hyperparameters of Li et al. (2020).

    nner-jax --config=rbm_genia_paper --config.encoder.vectors=PubMed-shuffle-win-30.bin

Without that flag the vectors come from a hub model. The head keeps the factor that the paper's
equations need; add --config.head.form=printed to run them as printed (see docs/models.md).
The paper gives no dropout, batch size or number of epochs.
"""

from nner_jax.config import defaults, use_corpus


def get_config():
    config = use_corpus(defaults(encoder="lstm", head="rbm"), "genia")
    config.encoder.word_size = 200
    config.encoder.word_rate = 1.0
    config.encoder.character_size = 25
    config.encoder.hidden_size = 200
    config.head.form = "factored"
    config.head.undersampling = 25
    config.train.learning_rate = 1e-3
    config.train.schedule = "constant"
    config.train.warmup = 0.0
    config.train.l2 = 1e-5
    config.train.clip_norm = 5.0
    config.train.epochs = 20
    return config
