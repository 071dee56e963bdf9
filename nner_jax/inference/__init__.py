"""The one path from documents to entities, for training's evaluation and for users alike."""

from nner_jax.inference.model import Model
from nner_jax.inference.network import Network
from nner_jax.inference.storage import load_model, save_model

__all__ = ["Model", "Network", "load_model", "save_model"]
