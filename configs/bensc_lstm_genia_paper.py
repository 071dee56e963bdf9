"""BENSC with the LSTM encoder on GENIA, with the hyperparameters of Tan et al. (2020).

    nner-jax --config=bensc_lstm_genia_paper --config.encoder.vectors=glove.6B.300d.txt

Without that flag the vectors come from a hub model. The official archive has no parts of speech:
to use them, point data.train, data.dev and data.test at files in the four-line format.
The paper gives no batch size or number of epochs.
"""

from nner_jax.config import defaults, use_corpus


def get_config():
    config = use_corpus(defaults(encoder="lstm", head="bensc"), "genia")
    config.encoder.word_size = 300
    config.encoder.freeze_vectors = True
    config.encoder.word_dropout = 0.0
    config.encoder.rare_word_dropout = 0.0
    config.encoder.character_size = 50
    config.encoder.tag_size = 50
    config.encoder.hidden_size = 150
    config.encoder.input_dropout = 0.2
    config.encoder.output_dropout = 0.2
    config.head.span_vector = "pooling"
    config.head.prune_gaps = False
    config.head.negatives = "paper"
    config.head.spans_per_word = 5.0  # Room for every span of under 6 words.
    config.head.boundary_weight = 0.5
    config.head.hidden_size = 150
    config.head.dropout = 0.2
    config.train.learning_rate = 2e-3
    config.train.schedule = "constant"
    config.train.warmup = 0.0
    config.train.epochs = 20
    return config
