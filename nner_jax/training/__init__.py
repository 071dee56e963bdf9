"""From a config to a model and its scores."""

from nner_jax.training.job import train

__all__ = ["train"]
