"""BERT, and the many models of its shape, such as MiniLM and BioBERT."""

from typing import ClassVar

import numpy as np
from jaxtyping import Float

from nner_jax.layers.bert import Architecture
from nner_jax.pretrained.families.base import Family, Weights


class BertFamily(Family):
    stack: ClassVar = "encoder.layer"
    block: ClassVar = {
        "query": "attention.self.query",
        "key": "attention.self.key",
        "value": "attention.self.value",
        "mix": "attention.output.dense",
        "mix_norm": "attention.output.LayerNorm",
        "widen": "intermediate.dense",
        "narrow": "output.dense",
        "final_norm": "output.LayerNorm",
    }

    def architecture(self) -> Architecture:
        config = self.config
        if (kind := getattr(config, "position_embedding_type", "absolute")) != "absolute":
            raise ValueError(f"position_embedding_type={kind}")
        return Architecture(
            pieces=config.vocab_size,
            positions=config.max_position_embeddings,
            size=config.hidden_size,
            layers=config.num_hidden_layers,
            heads=config.num_attention_heads,
            inner_size=config.intermediate_size,
            activation=config.hidden_act,
            epsilon=config.layer_norm_eps,
        )

    def weights(self) -> Weights:
        shape = self.architecture()
        weights = {
            "pieces/embedding": self.piece_table(),
            "positions/embedding": self.position_table()[-shape.positions :],
            **self.norm("norm", "embeddings.LayerNorm"),
        }
        for layer in range(shape.layers):
            for part, source in self.block.items():
                ours, theirs = f"layer_{layer}/{part}", f"{self.stack}.{layer}.{source}"
                if part.endswith("norm"):
                    weights |= self.norm(ours, theirs)
                else:
                    inputs = shape.inner_size if part == "narrow" else shape.size
                    outputs = shape.inner_size if part == "widen" else shape.size
                    weights |= self.dense([ours], theirs, inputs, outputs)
        return weights

    def position_table(self) -> Float[np.ndarray, "positions D"]:
        config, name = self.config, "embeddings.position_embeddings.weight"
        table = self.tensor(name, config.max_position_embeddings, config.hidden_size)
        if types := getattr(config, "type_vocab_size", 0):  # All our text is of type 0.
            name = "embeddings.token_type_embeddings.weight"
            table = table + self.tensor(name, types, config.hidden_size)[0]
        return table
