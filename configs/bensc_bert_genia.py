"""BENSC on bert-base-cased. docs/results.md gives its time and score.

nner-jax --config=bensc_bert_genia
"""

from nner_jax.config import bundled, use_corpus


def get_config():
    config = use_corpus(bundled("custom_transformer"), "genia")
    config.encoder.model = "google-bert/bert-base-cased"
    config.head.score = "classifier"
    config.train.encoder_learning_rate = 5e-5
    config.train.epochs = 2
    return config
