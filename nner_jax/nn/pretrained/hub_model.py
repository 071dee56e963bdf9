"""A Hugging Face checkpoint, as our architecture, lexicon and weights."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from nner_jax.batching.passages import MAX_SLOTS
from nner_jax.batching.pieces import Pieces
from nner_jax.core.errors import InputError
from nner_jax.nn.layers.bert import ACTIVATIONS
from nner_jax.nn.pretrained.families import FAMILIES
from nner_jax.nn.pretrained.hub_files import HubFiles


class HubModel:
    """A model on the hub or in a folder."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.files = HubFiles(name)
        settings = self.files.settings()
        kind = _model_type(name, settings)
        family = FAMILIES[kind](self.files.config(kind, settings), self._tensor)
        self._config = family.config
        self.weights = family.weights
        self.piece_table = family.piece_table
        try:
            self.architecture = family.architecture()
            if self.architecture.activation not in ACTIVATIONS:
                raise ValueError(f"the activation {self.architecture.activation!r}")
            if settings.get("is_decoder"):
                raise ValueError("is_decoder=true")
        except ValueError as error:
            raise InputError(f"{name}: a {kind} model with {error} is not supported.") from error

    def lexicon(self, max_word_pieces: int = MAX_SLOTS, context: int = 0) -> Pieces:
        loaded = self.files.tokenizer(self._config)
        tokenizer = loaded.backend_tokenizer
        tokenizer.no_padding()
        tokenizer.no_truncation()
        if max(tokenizer.get_vocab().values()) >= self.architecture.pieces:
            raise InputError(f"{self.name}: its tokeniser has more pieces than its model.")
        return Pieces(
            tokenizer,
            opening=loaded.cls_token_id,
            closing=loaded.sep_token_id,
            unknown=loaded.unk_token_id,
            window=min(self.architecture.positions, MAX_SLOTS),
            max_word_pieces=max_word_pieces,
            context=context,
            from_text=True,
        )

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
            name = re.sub(r"^(bert|roberta|distilbert|model)\.", "", name)
            return re.sub(r"\.gamma$", ".weight", re.sub(r"\.beta$", ".bias", name))

        return {modern(name): tensor for name, tensor in self.files.tensors().items()}


def _model_type(name: str, settings: Mapping[str, Any]) -> str:
    # Checkpoints from before `model_type` are BERT unless they name another class.
    classes = settings.get("architectures") or ["BertModel"]
    prefix = re.sub(r"(Model|For[A-Z]\w*)$", "", classes[0]).lower()
    by_class = next((kind for kind in FAMILIES if kind.replace("-", "") == prefix), classes[0])
    kind: str = settings.get("model_type") or by_class
    if kind not in FAMILIES:
        raise InputError(
            f"{name}: the architecture {kind} is not supported. Use one of {', '.join(FAMILIES)}."
        )
    return kind
