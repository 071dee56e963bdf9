"""Heads map word vectors to a loss, or to scored spans."""

from typing import Any

from nner_jax.config.entry_points import load_part
from nner_jax.heads.base import Head
from nner_jax.heads.bensc import BenscHead
from nner_jax.heads.rbm import RbmHead
from nner_jax.heads.rbm_composed import ComposedRbm
from nner_jax.heads.rbm_paper import FactoredRbm, PrintedRbm
from nner_jax.heads.spans import ScoredSpans

HEADS: dict[str, type[Head]] = {"rbm": RbmHead, "bensc": BenscHead}
_RBM_FORMS = {"composed": ComposedRbm, "factored": FactoredRbm, "printed": PrintedRbm}


def head_class(config: Any) -> type[Head]:
    if config.kind == "rbm" and config.form in _RBM_FORMS:
        return _RBM_FORMS[config.form]
    return HEADS.get(config.kind) or load_part("head", config.kind)
