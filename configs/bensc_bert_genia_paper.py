"""BENSC on bert-base-cased with the paper's method and hyperparameters.

nner-jax --config=bensc_bert_genia_paper

Not yet run to its end.
"""

from nner_jax.config import bundled


def get_config():
    config = bundled("bensc_bert_genia")
    config.head.update(score="product", negatives="paper", prune_gaps=False, dropout=0.2)
    config.train.update(learning_rate=3e-5, encoder_learning_rate=3e-5, weight_decay=0.0)
    config.train.epochs = 5  # The paper does not say.
    return config
