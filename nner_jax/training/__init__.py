"""From a config to a model and its scores."""

from nner_jax.training.job import train
from nner_jax.training.pretraining import pretrain
