"""Experiment settings: config files use `defaults`, `bundled` and `use_corpus`."""

from nner_jax.config.loading import bundled, defaults, resolve, use_corpus
from nner_jax.config.schema import (
    OVERLAPS,
    BatchConfig,
    BenscConfig,
    Config,
    DataConfig,
    LstmConfig,
    RbmConfig,
    TrainConfig,
    TransformerConfig,
)
from nner_jax.config.validation import flatten, validate

__all__ = [
    "OVERLAPS",
    "BatchConfig",
    "BenscConfig",
    "Config",
    "DataConfig",
    "LstmConfig",
    "RbmConfig",
    "TrainConfig",
    "TransformerConfig",
    "bundled",
    "defaults",
    "flatten",
    "resolve",
    "use_corpus",
    "validate",
]
