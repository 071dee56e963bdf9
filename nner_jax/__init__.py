"""Nested named-entity recognition in JAX. Only the names below are public; see docs/usage.md."""

from nner_jax.api import evaluate, load, pretrain, read, train, write
from nner_jax.core.document import Document, Entity
from nner_jax.core.errors import InputError, TrainingError
from nner_jax.formats.writers.entity_tables import to_frame

__all__ = ["Document", "Entity", "InputError", "TrainingError"]
__all__ += ["evaluate", "load", "pretrain", "read", "to_frame", "train", "write"]
