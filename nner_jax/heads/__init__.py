"""Heads map word vectors to a loss, or to scored spans."""

from nner_jax.config.entry_points import load_part
from nner_jax.heads.base import Head
from nner_jax.heads.bensc import BenscHead
from nner_jax.heads.rbm import RbmHead
from nner_jax.heads.spans import ScoredSpans

HEADS: dict[str, type[Head]] = {"rbm": RbmHead, "bensc": BenscHead}


def head_class(kind: str) -> type[Head]:
    return HEADS.get(kind) or load_part("head", kind)


__all__ = ["HEADS", "Head", "ScoredSpans", "head_class"]
