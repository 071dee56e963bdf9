"""The families of encoders, by `model_type`. Each translates its checkpoints into our layers."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from jaxtyping import Float

from nner_jax.nn.layers.bert import Architecture
from nner_jax.nn.layers.modern_bert import ModernArchitecture

Weights = dict[str, np.ndarray]  # By their paths in our network.


@dataclass(frozen=True)
class Family:
    """One kind of checkpoint, with its own names for settings and tensors."""

    config: Any  # Of `transformers`.
    tensor: Callable[..., np.ndarray]  # From a name, and the shape that it must have.

    piece_table_name: ClassVar[str] = "embeddings.word_embeddings.weight"

    def architecture(self) -> Architecture:
        """Raises ValueError for a variant that our network does not compute."""
        raise NotImplementedError

    def weights(self) -> Weights:
        raise NotImplementedError

    def piece_table(self) -> Float[np.ndarray, "pieces D"]:
        return self.tensor(self.piece_table_name, self.config.vocab_size, self.config.hidden_size)

    def norm(self, ours: str, theirs: str, bias: bool = True) -> Weights:
        names = {"scale": "weight"} | ({"bias": "bias"} if bias else {})
        size = self.config.hidden_size
        return {f"{ours}/{name}": self.tensor(f"{theirs}.{names[name]}", size) for name in names}

    def dense(
        self, ours: list[str], theirs: str, inputs: int, outputs: int, bias: bool = True
    ) -> Weights:
        """One layer of theirs may be several of ours, side by side."""
        total = len(ours) * outputs
        stored = {"kernel": self.tensor(f"{theirs}.weight", total, inputs).T}
        if bias:
            stored["bias"] = self.tensor(f"{theirs}.bias", total)
        return {
            f"{layer}/{name}": part
            for name, array in stored.items()
            for layer, part in zip(ours, np.split(array, len(ours), axis=-1), strict=True)
        }


class BertFamily(Family):
    """BERT, and the many models of its shape, such as MiniLM and BioBERT."""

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
                ours = f"layer_{layer}/{part}"
                theirs = f"{self.stack}.{layer}.{source}"
                if part.endswith("norm"):
                    weights |= self.norm(ours, theirs)
                else:
                    inputs = shape.inner_size if part == "narrow" else shape.size
                    outputs = shape.inner_size if part == "widen" else shape.size
                    weights |= self.dense([ours], theirs, inputs, outputs)
        return weights

    def position_table(self) -> Float[np.ndarray, "positions D"]:
        config = self.config
        name = "embeddings.position_embeddings.weight"
        table = self.tensor(name, config.max_position_embeddings, config.hidden_size)
        if types := getattr(config, "type_vocab_size", 0):  # All our text is of type 0.
            name = "embeddings.token_type_embeddings.weight"
            table = table + self.tensor(name, types, config.hidden_size)[0]
        return table


class RobertaFamily(BertFamily):
    """RoBERTa and XLM-RoBERTa, whose positions count from just after the padding's id."""

    def architecture(self) -> Architecture:
        shape = super().architecture()
        return dataclasses.replace(shape, positions=shape.positions - self.config.pad_token_id - 1)


class DistilBertFamily(BertFamily):
    stack: ClassVar = "transformer.layer"
    block: ClassVar = {
        "query": "attention.q_lin",
        "key": "attention.k_lin",
        "value": "attention.v_lin",
        "mix": "attention.out_lin",
        "mix_norm": "sa_layer_norm",
        "widen": "ffn.lin1",
        "narrow": "ffn.lin2",
        "final_norm": "output_layer_norm",
    }

    def architecture(self) -> Architecture:
        config = self.config
        return Architecture(
            pieces=config.vocab_size,
            positions=config.max_position_embeddings,
            size=config.dim,
            layers=config.n_layers,
            heads=config.n_heads,
            inner_size=config.hidden_dim,
            activation=config.activation,
            epsilon=1e-12,
        )


class ModernBertFamily(Family):
    piece_table_name: ClassVar[str] = "embeddings.tok_embeddings.weight"

    def architecture(self) -> ModernArchitecture:
        config = self.config
        rotations = [config.rope_parameters[kind] for kind in config.layer_types]
        for rotation in rotations:
            if rotation["rope_type"] != "default":
                raise ValueError(f"rope_type={rotation['rope_type']}")
        reaches = {
            "sliding_attention": config.local_attention // 2,
            "full_attention": config.max_position_embeddings,
        }
        return ModernArchitecture(
            pieces=config.vocab_size,
            positions=config.max_position_embeddings,
            size=config.hidden_size,
            layers=config.num_hidden_layers,
            heads=config.num_attention_heads,
            inner_size=config.intermediate_size,
            activation=config.hidden_activation,
            epsilon=config.norm_eps,
            reaches=[reaches[kind] for kind in config.layer_types],
            bases=[rotation["rope_theta"] for rotation in rotations],
            biases=[
                part for part in ("norm", "attention", "mlp") if getattr(config, f"{part}_bias")
            ],
        )

    def weights(self) -> Weights:
        config = self.config
        size = config.hidden_size
        inner = config.intermediate_size
        weights = {"pieces/embedding": self.piece_table()}
        norms = {"norm": "embeddings.norm", "last_norm": "final_norm"}
        for layer in range(config.num_hidden_layers):
            ours = f"layer_{layer}"
            theirs = f"layers.{layer}"
            norms[f"{ours}/widen_norm"] = f"{theirs}.mlp_norm"
            if layer:  # The first follows the embeddings' own.
                norms[f"{ours}/mix_norm"] = f"{theirs}.attn_norm"
            for parts, source, *shape in (
                (("query", "key", "value"), "attn.Wqkv", size, size, config.attention_bias),
                (("mix",), "attn.Wo", size, size, config.attention_bias),
                (("widen", "gate"), "mlp.Wi", size, inner, config.mlp_bias),
                (("narrow",), "mlp.Wo", inner, size, config.mlp_bias),
            ):
                layers = [f"{ours}/{part}" for part in parts]
                weights |= self.dense(layers, f"{theirs}.{source}", *shape)
        for ours, theirs in norms.items():
            weights |= self.norm(ours, theirs, config.norm_bias)
        return weights


FAMILIES: dict[str, type[Family]] = {
    "bert": BertFamily,
    "distilbert": DistilBertFamily,
    "modernbert": ModernBertFamily,
    "roberta": RobertaFamily,
    "xlm-roberta": RobertaFamily,
}
