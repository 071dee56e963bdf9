"""Heads map word vectors to a loss, or to scored spans."""

from nner_jax.heads.base import Head
from nner_jax.heads.bensc import BenscHead
from nner_jax.heads.rbm import RbmHead
from nner_jax.heads.spans import ScoredSpans

HEADS: dict[str, type[Head]] = {"rbm": RbmHead, "bensc": BenscHead}

__all__ = ["HEADS", "Head", "ScoredSpans"]
