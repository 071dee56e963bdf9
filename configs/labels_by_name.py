"""A model that takes its labels by name, as `any` does. It needs data with very many labels.

nner-jax --config=labels_by_name --config.data.train=corpus.jsonl --workdir=runs/mine
"""

from nner_jax.config import defaults


def get_config():
    config = defaults(encoder="transformer", head="named")
    config.encoder.update(frozen_layers=3, dropout=0.05)
    config.batch.row_length = 64
    config.train.update(epochs=1, learning_rate=1.5e-3, encoder_learning_rate=2e-4)
    config.train.update(schedule="linear", weight_decay=0.01, clip_norm=2.0)
    config.train.update(patience=0, eval_every=500)
    return config
