"""RBM on GENIA, from an encoder that has read biomedical text. See docs/results.md.

nner-jax pretrain --input=TEXT --workdir=runs/pretrained
nner-jax --config=rbm_genia_pretrained
"""

from nner_jax.config import bundled


def get_config():
    config = bundled("rbm_genia")
    config.init_from = "runs/pretrained"
    config.encoder.update(input_dropout=0.3, rare_word_dropout=0.2, capitals=0.03)
    config.encoder.spelling_dropout = 0.1
    config.train.epochs = 5
    return config
