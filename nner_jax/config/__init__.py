"""Experiment settings: config files use `defaults`, `bundled` and `use_corpus`."""

from nner_jax.config.loading import bundled, defaults, resolve, use_corpus
from nner_jax.config.schema import (
    BenscConfig,
    Config,
    DataConfig,
    LstmConfig,
    RbmConfig,
    TrainConfig,
    TransformerConfig,
)
from nner_jax.config.settings import flatten
from nner_jax.config.validation import validate
