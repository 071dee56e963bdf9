"""BENSC on all-MiniLM-L6-v2, a transformer for laptops. docs/results.md gives its time and score.

nner-jax --config=bensc_minilm_genia
"""

from nner_jax.config import bundled, use_corpus


def get_config():
    config = use_corpus(bundled("custom_transformer"), "genia_abstracts")
    config.encoder.context = 128
    config.head.score = "classifier"
    config.train.update(epochs=3, encoder_learning_rate=4e-4, layer_decay=0.9, average=0.995)
    return config
