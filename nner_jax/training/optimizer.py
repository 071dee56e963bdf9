"""Adam or AdamW, with warm-up and one learning rate each for the encoder and the head."""

import functools
import re
from typing import Any

import jax
import jax.numpy as jnp
import optax
from flax.traverse_util import flatten_dict, unflatten_dict
from jaxtyping import Array

from nner_jax.config import TrainConfig

_ABOVE_THE_LAYERS = re.compile("last_norm|neighbours")


def rate_factor(config: TrainConfig, total_steps: int, step: Array) -> Array:
    """The share of the full learning rate at a step, counted from 0."""
    warmup = config.warmup * total_steps
    warmed = jnp.minimum((step + 1) / max(warmup, 1), 1)
    progress = jnp.clip((step - warmup) / (total_steps - warmup), 0, 1)
    if config.schedule == "cosine":
        return warmed * ((1 + jnp.cos(jnp.pi * progress)) / 2)
    if config.schedule == "linear":
        return warmed * (1 - progress)
    return warmed


def make_optimizer(
    config: TrainConfig, total_steps: int, frozen_layers: int = 0
) -> optax.GradientTransformation:
    def adamw(rate: float) -> optax.GradientTransformation:
        return optax.adamw(
            lambda step: rate * rate_factor(config, total_steps, step),
            weight_decay=config.weight_decay,
            mask=_matrices,
        )

    encoder_rate = config.encoder_learning_rate or config.learning_rate
    rates = {"encoder": adamw(encoder_rate), "head": adamw(config.learning_rate)}
    if frozen_layers:  # They get no moments either, which saves their memory.
        rates["frozen"] = optax.set_to_zero()
    chain = [
        optax.clip_by_global_norm(config.clip_norm) if config.clip_norm else optax.identity(),
        optax.add_decayed_weights(config.l2) if config.l2 else optax.identity(),
        optax.partition(rates, functools.partial(_groups, frozen_layers=frozen_layers)),
    ]
    if config.layer_decay < 1:
        chain.append(optax.stateless(lambda steps, _: _by_depth(steps, config.layer_decay)))
    return optax.chain(*chain)


def _groups(params: Any, frozen_layers: int) -> Any:
    """For each array, or each whole module, the name of its optimiser."""
    groups: dict[str, Any] = {name: name for name in params}
    if frozen_layers:
        by_path = {
            path: "frozen" if _is_frozen(path, frozen_layers) else "encoder"
            for path in flatten_dict(params["encoder"], sep="/")
        }
        groups["encoder"] = unflatten_dict(by_path, sep="/")
    return groups


def _is_frozen(path: str, frozen_layers: int) -> bool:
    return _layer_of(path) < frozen_layers and not _ABOVE_THE_LAYERS.search(path)


def _by_depth(steps: Any, decay: float) -> Any:
    """The encoder's top layer keeps its steps, and each layer below takes `decay` of the next's."""
    flat = flatten_dict(steps["encoder"], sep="/")
    top = max(map(_layer_of, flat), default=0)
    for path in flat:
        depth = top if _ABOVE_THE_LAYERS.search(path) else _layer_of(path)
        flat[path] *= decay ** (top - depth)
    return steps | {"encoder": unflatten_dict(flat, sep="/")}


def _layer_of(path: str) -> int:
    """Counted from 1; and 0 for the embeddings."""
    layer = re.search(r"\blayer_(\d+)/", path)
    return int(layer[1]) + 1 if layer else 0


def _matrices(params: Any) -> Any:
    """Biases and the scales of layer norms do not decay."""
    return jax.tree.map(lambda array: array.ndim > 1, params)
