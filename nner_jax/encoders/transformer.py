"""A pretrained transformer as an encoder: a word's vector is the mean of its pieces'."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float
from tokenizers import Tokenizer

from nner_jax.batching import Batch, Words
from nner_jax.batching.pieces import Pieces
from nner_jax.config import TransformerConfig
from nner_jax.encoders.base import Encoder
from nner_jax.layers.bert import Architecture, Bert
from nner_jax.layers.dropout import Dropout
from nner_jax.pretrained.hub_model import HubModel


class TransformerEncoder(Encoder):
    config: TransformerConfig
    lexicon: Pieces
    architecture: Architecture

    @classmethod
    def create(
        cls, config: TransformerConfig, corpus: Words
    ) -> tuple[Encoder, dict[str, np.ndarray]]:
        hub_model = HubModel(config.model)
        encoder = cls(config, hub_model.lexicon(config.max_word_pieces), hub_model.architecture)
        return encoder, {f"params/bert/{name}": x for name, x in hub_model.weights().items()}

    @classmethod
    def from_json(cls, config: TransformerConfig, saved: Mapping[str, Any]) -> Encoder:
        tokenizer = Tokenizer.from_str(json.dumps(saved["pieces"]["tokenizer"]))
        stated = saved["pieces"] | {"tokenizer": tokenizer}
        pieces = Pieces(**stated, max_word_pieces=config.max_word_pieces)
        return cls(config, pieces, Architecture(**saved["architecture"]))

    @nn.nowrap
    def to_json(self) -> dict[str, Any]:
        pieces = vars(self.lexicon) | {"tokenizer": json.loads(self.lexicon.tokenizer.to_str())}
        del pieces["max_word_pieces"]  # It follows from the config.
        return {"architecture": dataclasses.asdict(self.architecture), "pieces": pieces}

    @nn.compact
    def __call__(self, batch: Batch, training: bool) -> Float[Array, "R W D"]:
        config, inputs = self.config, batch.inputs
        dtype = config.precision
        if dtype == "auto":
            dtype = "float32" if jax.default_backend() == "cpu" else "bfloat16"
        dropout = config.dropout if training else 0.0
        bert = Bert(self.architecture, dropout, jnp.dtype(dtype), config.rematerialize, name="bert")
        states = bert(inputs["pieces"], inputs["positions"], inputs["segments"])
        members = inputs["word_slots"][:, None, :] == jnp.arange(states.shape[1])[:, None]
        words = members / jnp.maximum(members.sum(axis=-1, keepdims=True), 1) @ states
        return Dropout(dropout)(words)
