"""A tour in under two minutes on two cores, with no download.

    nner-jax --config=demo

A language model wrote and labelled its 149 sentences, so its scores say nothing of accuracy.
"""

from nner_jax.config import defaults, use_corpus


def get_config():
    config = use_corpus(defaults(encoder="lstm", head="rbm"), "demo")
    config.encoder.vectors = ""
    config.encoder.word_size = 32
    config.encoder.hidden_size = 48
    config.head.hidden_size = 48
    config.train.epochs = 40
    config.train.learning_rate = 1e-2
    config.train.patience = 0
    config.preview = (
        "Nora Klein studied music at the University of Denver.\n"
        "The Lisbon City Council hired Paul Evans in March.\n"
        "A gift from the Ruth Carter Foundation saved the Museum of Prague."
    )
    return config
