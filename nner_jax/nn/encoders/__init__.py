"""Encoders map a batch to a vector for each word."""

from nner_jax.config.entry_points import load_part
from nner_jax.nn.encoders.base import Encoder
from nner_jax.nn.encoders.lstm import LstmEncoder
from nner_jax.nn.encoders.transformer import TransformerEncoder

ENCODERS: dict[str, type[Encoder]] = {"lstm": LstmEncoder, "transformer": TransformerEncoder}


def encoder_class(kind: str) -> type[Encoder]:
    return ENCODERS.get(kind) or load_part("encoder", kind)
