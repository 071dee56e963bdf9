"""RoBERTa and XLM-RoBERTa: BERT, with positions that count from just after the padding's id."""

import dataclasses

from nner_jax.layers.bert import Architecture
from nner_jax.pretrained.families.bert import BertFamily


class RobertaFamily(BertFamily):
    def architecture(self) -> Architecture:
        shape = super().architecture()
        return dataclasses.replace(shape, positions=shape.positions - self.config.pad_token_id - 1)
