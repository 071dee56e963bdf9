"""DistilBERT: BERT under other names."""

from typing import ClassVar

from nner_jax.layers.bert import Architecture
from nner_jax.pretrained.families.bert import BertFamily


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
