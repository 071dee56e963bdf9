"""BENSC on a pretrained transformer, for your own annotations. Only data.train is required.

nner-jax --config=custom_transformer --config.data.train=export.jsonl --workdir=runs/mine

The default encoder is small and English. For another, add --config.encoder.model=NAME_OR_FOLDER;
a base-size one wants --config.train.encoder_learning_rate=5e-5.
"""

from nner_jax.config import defaults


def get_config():
    config = defaults(encoder="transformer", head="bensc")
    config.head.span_vector = "block"
    config.head.hidden_size = 256
    config.head.spans_per_word = 0.5
    config.head.dropout = 0.1
    config.train.learning_rate = 1e-3
    config.train.encoder_learning_rate = 2.5e-4
    config.train.schedule = "linear"
    config.train.warmup = 0.1
    config.train.weight_decay = 0.01
    config.train.clip_norm = 1.0
    return config
