"""A trained `BiLstm` in two parts, for prediction. The first depends on each word alone."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from nner_jax.layers.products import multiply, rounded
from nner_jax.layers.recurrence import State

_SIDES = ("forward", "backward")
# On a CPU, XLA does not vectorise a tanh that it has fused with a slice or a store.
_apart = jax.lax.optimization_barrier


def project_inputs(
    weights: Any, inputs: Float[Array, "*rows D"], half: bool
) -> Float[Array, "*rows 2 gates"]:
    """What the inputs add to the gates."""
    sides = [weights[side] for side in _SIDES]
    gates = [
        multiply(inputs, side["kernel"][: inputs.shape[-1]], half) + side["bias"] for side in sides
    ]
    return jnp.stack(gates, axis=-2) * _halves(gates[0].shape[-1] // 4)


def run_projected(
    weights: Any, projected: Float[Array, "R W 2 gates"], segments: Int[Array, "R W"], half: bool
) -> Float[Array, "R W both"]:
    rows, width, _, gates = projected.shape
    size = gates // 4
    kernels = [rounded(weights[side]["kernel"][-size:] * _halves(size), half) for side in _SIDES]
    joined = jnp.pad(segments[:, 1:] == segments[:, :-1], ((0, 0), (1, 1))).T[..., None]

    def step(states: list[State], time: Array) -> tuple[list[State], list[Array]]:
        results = []
        for side, (output, memory) in enumerate(states):
            slot = width - 1 - time if side else time
            keep = joined[slot + side].astype(memory.dtype)
            halved = _apart(projected[:, slot, side]) + multiply(output * keep, kernels[side], half)
            write, forget, candidate, read = jnp.split(_apart(jnp.tanh(halved)), 4, axis=-1)
            memory = _apart((0.5 * forget + 0.5) * memory * keep + (0.5 * write + 0.5) * candidate)
            results.append((_apart((0.5 * read + 0.5) * jnp.tanh(memory)), memory))
        return results, [output for output, _ in states]

    zero = jnp.zeros((rows, size))
    finals, earlier = jax.lax.scan(step, [(zero, zero)] * 2, jnp.arange(width))
    forward, backward = (
        jnp.concatenate([outputs[1:], last[None]])
        for (last, _), outputs in zip(finals, earlier, strict=True)
    )
    return jnp.concatenate([forward, backward[::-1]], axis=-1).swapaxes(0, 1)


def _halves(size: int) -> Float[Array, " gates"]:
    """A sigmoid is tanh(x / 2) / 2 + 1 / 2, so with these factors one tanh serves all gates."""
    return jnp.repeat(jnp.array([0.5, 0.5, 1.0, 0.5]), size)
