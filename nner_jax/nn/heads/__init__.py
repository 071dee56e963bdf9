"""Heads map word vectors to a loss, or to scored spans."""

from nner_jax.config import RbmConfig
from nner_jax.config.entry_points import load_part
from nner_jax.config.schema import HeadConfig
from nner_jax.nn.heads import bensc, rbm
from nner_jax.nn.heads.base import Head
from nner_jax.nn.heads.named.head import NamedHead
from nner_jax.nn.heads.spans import ScoredSpans

HEADS: dict[str, type[Head]] = {"rbm": rbm.RbmHead, "bensc": bensc.BenscHead, "named": NamedHead}


def head_class(config: HeadConfig) -> type[Head]:
    if isinstance(config, RbmConfig):
        return rbm.FORMS[config.form]
    return HEADS.get(config.kind) or load_part("head", config.kind)
