"""A pretrained transformer as an encoder: a word's vector is the mean of its pieces'."""

import dataclasses
import json
from collections.abc import Callable, Mapping
from typing import Any

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float
from tokenizers import Tokenizer

from nner_jax.batching import Batch
from nner_jax.batching.pieces import Pieces
from nner_jax.config import TransformerConfig
from nner_jax.devices.platform import Platform
from nner_jax.nn.encoders.base import Encoder
from nner_jax.nn.layers.bert import Architecture, Bert
from nner_jax.nn.layers.dropout import Dropout
from nner_jax.nn.layers.modern_bert import ModernArchitecture, ModernBert
from nner_jax.nn.pretrained.hub_model import HubModel
from nner_jax.text import Words

_NETWORKS: dict[str, Callable[..., nn.Module]] = {"bert": Bert, "modern_bert": ModernBert}
_ARCHITECTURES = {"bert": Architecture, "modern_bert": ModernArchitecture}


class TransformerEncoder(Encoder):
    config: TransformerConfig
    lexicon: Pieces
    architecture: Architecture
    commit: str = ""  # Of the hub model that it started from, for the record.

    @classmethod
    def create(
        cls, config: TransformerConfig, corpus: Words
    ) -> tuple[Encoder, dict[str, np.ndarray]]:
        source = HubModel(config.model)
        lexicon = source.lexicon(config.max_word_pieces, config.context)
        encoder = cls(config, lexicon, source.architecture, source.files.commit)
        return encoder, {f"params/bert/{name}": array for name, array in source.weights().items()}

    @classmethod
    def from_json(cls, config: TransformerConfig, saved: Mapping[str, Any]) -> Encoder:
        tokenizer = Tokenizer.from_str(json.dumps(saved["pieces"]["tokenizer"]))
        stated = saved["pieces"] | {"tokenizer": tokenizer}
        pieces = Pieces(**stated, max_word_pieces=config.max_word_pieces, context=config.context)
        architecture = _ARCHITECTURES[saved["network"]](**saved["architecture"])
        return cls(config, pieces, architecture, saved["commit"])

    @nn.nowrap
    def to_json(self) -> dict[str, Any]:
        pieces = vars(self.lexicon) | {"tokenizer": json.loads(self.lexicon.tokenizer.to_str())}
        del pieces["max_word_pieces"], pieces["context"]  # They follow from the config.
        return {
            "commit": self.commit,
            "network": self._network_name,
            "architecture": dataclasses.asdict(self.architecture),
            "pieces": pieces,
        }

    @nn.nowrap
    def network(self, platform: Platform, dropout: float = 0.0, **options: Any) -> nn.Module:
        """From pieces, positions and segments to hidden states."""
        kind = _NETWORKS[self._network_name]
        saving = self.config.rematerialize, self.config.frozen_layers
        return kind(self.architecture, dropout, platform, *saving, **options)

    @nn.compact
    def __call__(self, batch: Batch, training: bool) -> Float[Array, "R W D"]:
        inputs = batch.inputs
        dropout = self.config.dropout if training else 0.0
        network = self.network(batch.platform, dropout, name="bert")
        states = network(inputs["pieces"], inputs["positions"], inputs["segments"])
        slots = jnp.arange(states.shape[1])
        first, stop = inputs["first_pieces"][..., None], inputs["stop_pieces"][..., None]
        members = (first <= slots) & (slots < stop)
        return Dropout(dropout)(members / jnp.maximum(stop - first, 1) @ states)

    @property
    def _network_name(self) -> str:
        return next(
            name for name, kind in _ARCHITECTURES.items() if kind is type(self.architecture)
        )
