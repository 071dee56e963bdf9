"""ModernBERT."""

from typing import ClassVar

from nner_jax.layers.modern_bert import ModernArchitecture
from nner_jax.pretrained.families.base import Family, Weights


class ModernBertFamily(Family):
    piece_table_name: ClassVar[str] = "embeddings.tok_embeddings.weight"

    def architecture(self) -> ModernArchitecture:
        config = self.config
        rotations = [config.rope_parameters[kind] for kind in config.layer_types]
        for kind in {rotation["rope_type"] for rotation in rotations} - {"default"}:
            raise ValueError(f"rope_type={kind}")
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
            biases=[x for x in ("norm", "attention", "mlp") if getattr(config, f"{x}_bias")],
        )

    def weights(self) -> Weights:
        config = self.config
        size, inner = config.hidden_size, config.intermediate_size
        weights = {"pieces/embedding": self.piece_table()}
        norms = {"norm": "embeddings.norm", "last_norm": "final_norm"}
        for layer in range(config.num_hidden_layers):
            ours, theirs = f"layer_{layer}", f"layers.{layer}"
            norms[f"{ours}/widen_norm"] = f"{theirs}.mlp_norm"
            if layer:  # The first follows the embeddings' own.
                norms[f"{ours}/mix_norm"] = f"{theirs}.attn_norm"
            for parts, source, *shape in (
                (("query", "key", "value"), "attn.Wqkv", size, size, config.attention_bias),
                (("mix",), "attn.Wo", size, size, config.attention_bias),
                (("widen", "gate"), "mlp.Wi", size, inner, config.mlp_bias),
                (("narrow",), "mlp.Wo", inner, size, config.mlp_bias),
            ):
                weights |= self.dense([f"{ours}/{x}" for x in parts], f"{theirs}.{source}", *shape)
        for ours, theirs in norms.items():
            weights |= self.norm(ours, theirs, config.norm_bias)
        return weights
