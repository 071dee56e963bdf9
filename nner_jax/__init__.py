"""Nested named-entity recognition in JAX. Only the names below are public; see docs/usage.md."""

from nner_jax.api import evaluate, load, read, train
from nner_jax.document import Document, Entity
from nner_jax.errors import InputError, TrainingError

__all__ = [
    "Document",
    "Entity",
    "InputError",
    "TrainingError",
    "evaluate",
    "load",
    "read",
    "train",
]
