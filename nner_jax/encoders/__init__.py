"""Encoders map a batch to a vector for each word."""

from nner_jax.encoders.base import Encoder
from nner_jax.encoders.lstm import LstmEncoder
from nner_jax.encoders.transformer import TransformerEncoder

ENCODERS: dict[str, type[Encoder]] = {"lstm": LstmEncoder, "transformer": TransformerEncoder}

__all__ = ["ENCODERS", "Encoder"]
