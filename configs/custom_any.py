"""Your own few annotations, learned from the model `any`. `custom` turns into this where it wins.

nner-jax --config=custom_any --config.data.train=export.jsonl --workdir=runs/mine
"""

from nner_jax.config import bundled


def get_config():
    config = bundled("labels_by_name")
    config.init_from = "any"
    config.head.fixed_labels = True
    config.encoder.dropout = 0.1
    config.batch.row_length = 0
    config.train.update(epochs=10, learning_rate=1e-3, encoder_learning_rate=1.5e-4)
    config.train.update(warmup=0.1, eval_every=100)
    return config
