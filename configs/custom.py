"""RBM with the LSTM encoder, for your own annotations. Only data.train is required.

nner-jax --config=custom --config.data.train=export.jsonl --workdir=runs/mine

The labels, the span limit, the batch shape and the number of epochs come from the data. The
default word vectors are English; for other languages, set --config.encoder.vectors.
"""

from nner_jax.config import defaults


def get_config():
    config = defaults(encoder="lstm", head="rbm")
    config.train.average = 0.998
    return config
