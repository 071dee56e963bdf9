"""RBM with the LSTM encoder, for your own annotations. Only data.train is required.

nner-jax --config=custom --config.data.train=export.jsonl --workdir=runs/mine

The model to start from, the labels, the span limit, the batch shape and the number of epochs come
from the data.
"""

from nner_jax.config import defaults


def get_config():
    config = defaults(encoder="lstm", head="rbm")
    config.init_from = "auto"
    config.encoder.update(open_vocabulary=True, word_size=300, character_window=8)
    config.encoder.update(rare_word_dropout=0.25, spelling_dropout=0.15, capitals=0.03)
    config.encoder.neighbour_weight = 0.1
    config.train.weight_decay = 0.05
    config.train.average = 0.998
    return config
