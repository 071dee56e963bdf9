"""Translates a Hugging Face checkpoint of the BERT family into our architecture and weights."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from jaxtyping import Float

from nner_jax.batching.passages import MAX_SLOTS
from nner_jax.batching.pieces import Pieces
from nner_jax.errors import InputError
from nner_jax.layers.bert import ACTIVATIONS, Architecture
from nner_jax.pretrained.hub_files import HubFiles

FAMILIES = ("bert", "roberta", "xlm-roberta", "distilbert")
_CLASS_PREFIXES = {
    "Bert": "bert",
    "Roberta": "roberta",
    "XLMRoberta": "xlm-roberta",
    "DistilBert": "distilbert",
}
# Our name for each part of a block: (BERT's, DistilBERT's).
_BLOCK_PARTS = {
    "query": ("attention.self.query", "attention.q_lin"),
    "key": ("attention.self.key", "attention.k_lin"),
    "value": ("attention.self.value", "attention.v_lin"),
    "mix": ("attention.output.dense", "attention.out_lin"),
    "mix_norm": ("attention.output.LayerNorm", "sa_layer_norm"),
    "widen": ("intermediate.dense", "ffn.lin1"),
    "narrow": ("output.dense", "ffn.lin2"),
    "final_norm": ("output.LayerNorm", "output_layer_norm"),
}


class HubModel:
    """A model on the hub or in a folder."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._files = HubFiles(name)
        settings = self._files.settings()
        self._family = _family(name, settings)
        self._config = self._parse_config(settings)
        # RoBERTa counts positions from just after its padding id.
        self._first_position = self._config.pad_token_id + 1 if "roberta" in self._family else 0

    @cached_property
    def architecture(self) -> Architecture:
        config = self._config
        distilled = self._family == "distilbert"
        activation = config.activation if distilled else config.hidden_act
        if activation not in ACTIVATIONS:
            raise InputError(f"{self.name}: the activation {activation!r} is not supported.")
        return Architecture(
            pieces=config.vocab_size,
            positions=config.max_position_embeddings - self._first_position,
            size=config.hidden_size,
            layers=config.num_hidden_layers,
            heads=config.num_attention_heads,
            inner_size=config.hidden_dim if distilled else config.intermediate_size,
            activation=activation,
            epsilon=1e-12 if distilled else config.layer_norm_eps,
        )

    def lexicon(self, max_word_pieces: int = MAX_SLOTS) -> Pieces:
        loaded = self._files.tokenizer(self._config)
        tokenizer = loaded.backend_tokenizer
        tokenizer.no_padding()
        tokenizer.no_truncation()
        if max(tokenizer.get_vocab().values()) >= self.architecture.pieces:
            raise InputError(f"{self.name}: its tokeniser has more pieces than its model.")
        window = min(self.architecture.positions, MAX_SLOTS)
        special = loaded.cls_token_id, loaded.sep_token_id, loaded.unk_token_id
        return Pieces(tokenizer, *special, window, max_word_pieces)

    def piece_table(self) -> Float[np.ndarray, "pieces D"]:
        shape = self.architecture
        return self._tensor("embeddings.word_embeddings.weight", shape.pieces, shape.size)

    def weights(self) -> dict[str, np.ndarray]:
        """The parameters of `Bert` by their paths."""
        shape = self.architecture
        distilled = self._family == "distilbert"
        stored = self._config.max_position_embeddings
        positions = self._tensor("embeddings.position_embeddings.weight", stored, shape.size)
        if not distilled:  # All text is of token type 0, so its vector joins the positions'.
            name = "embeddings.token_type_embeddings.weight"
            positions = positions + self._tensor(name, self._config.type_vocab_size, shape.size)[0]
        weights = {
            "pieces/embedding": self.piece_table(),
            "positions/embedding": positions[self._first_position :],
            **self._part("norm", "embeddings.LayerNorm"),
        }
        stack = "transformer" if distilled else "encoder"
        for layer in range(shape.layers):
            for ours, theirs in _BLOCK_PARTS.items():
                source = f"{stack}.layer.{layer}.{theirs[distilled]}"
                weights |= self._part(f"layer_{layer}/{ours}", source)
        return weights

    def _part(self, ours: str, theirs: str) -> dict[str, np.ndarray]:
        size, inner = self.architecture.size, self.architecture.inner_size
        outputs = inner if ours.endswith("widen") else size
        inputs = inner if ours.endswith("narrow") else size
        part = {f"{ours}/bias": self._tensor(f"{theirs}.bias", outputs)}
        if ours.endswith("norm"):
            return part | {f"{ours}/scale": self._tensor(f"{theirs}.weight", size)}
        return part | {f"{ours}/kernel": self._tensor(f"{theirs}.weight", outputs, inputs).T}

    def _tensor(self, name: str, *shape: int) -> np.ndarray:
        tensor = self._tensors.get(name)
        if tensor is None or tensor.shape != shape:
            raise InputError(
                f"{self.name}: its config.json calls for the tensor {name} of shape {shape}, "
                "which its weights lack."
            )
        return tensor.astype(np.float32, copy=False)

    @cached_property
    def _tensors(self) -> dict[str, np.ndarray]:
        def modern(name: str) -> str:
            name = re.sub(r"^(bert|roberta|distilbert)\.", "", name)
            return re.sub(r"\.gamma$", ".weight", re.sub(r"\.beta$", ".bias", name))

        return {modern(name): tensor for name, tensor in self._files.tensors().items()}

    def _parse_config(self, settings: Mapping[str, Any]) -> Any:
        positions = settings.get("position_embedding_type", "absolute")
        if positions != "absolute" or settings.get("is_decoder"):
            raise InputError(
                f"{self.name}: only encoders with absolute positions are supported, and this has "
                f"position_embedding_type={positions}, is_decoder={settings.get('is_decoder')}."
            )
        return self._files.config(self._family, settings)


def _family(name: str, settings: Mapping[str, Any]) -> str:
    # Checkpoints from before `model_type` are BERT unless they name another class.
    classes = settings.get("architectures") or ["BertModel"]
    prefix = re.sub(r"(Model|For[A-Z]\w*)$", "", classes[0])
    family: str = settings.get("model_type") or _CLASS_PREFIXES.get(prefix, classes[0])
    if family not in FAMILIES:
        raise InputError(
            f"{name}: the architecture {family} is not supported. Use one of {', '.join(FAMILIES)}."
        )
    return family
