"""The LSTM encoder, from plain text of any language. `pretrain` uses this unless told otherwise.

nner-jax pretrain --input=texts/ --workdir=runs/start
"""

from nner_jax.config import defaults


def get_config():
    config = defaults(encoder="lstm", head="rbm")
    config.encoder.update(vectors="", open_vocabulary=True, affix_size=64, character_window=8)
    config.encoder.update(neighbour_weight=1.0, capitals=0.03)
    # A large text is not learned by heart.
    config.encoder.update(input_dropout=0.1, output_dropout=0.1, rare_word_dropout=0.2)
    config.train.weight_decay = 0.02
    return config
