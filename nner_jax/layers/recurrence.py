"""The LSTM recurrence over packed rows. T is time, B the batch, H the state's width."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from nner_jax.layers.products import multiply, rounded, transposed

State = tuple[Array, Array]  # The output and the memory, each [B, H].


class Direction(NamedTuple):
    """An LSTM and what it reads, in reading order. `keep` scales the state before each step."""

    kernel: Float[Array, "joined gates"]
    bias: Float[Array, " gates"]
    inputs: Float[Array, "T B D"]
    keep: Float[Array, "T B 1"]


class Weights(nn.Module):
    """Of one direction. Its state starts from zero at each step where `carry_on` is false."""

    size: int

    @nn.compact
    def __call__(self, inputs: Float[Array, "T B D"], carry_on: Bool[Array, "T B"]) -> Direction:
        shape = (inputs.shape[-1] + self.size, 4 * self.size)
        kernel = self.param("kernel", nn.initializers.glorot_uniform(), shape)
        # Gates are input, forget, candidate, output; forgetting starts half closed.
        bias = self.param("bias", lambda _: jnp.repeat(jnp.array([0.0, 1.0, 0.0, 0.0]), self.size))
        return Direction(kernel, bias, inputs, carry_on[..., None].astype(inputs.dtype))


class BiLstm(nn.Module):
    size: int
    half: bool = False

    @nn.compact
    def __call__(
        self, inputs: Float[Array, "R W D"], segments: Int[Array, "R W"]
    ) -> Float[Array, "R W both"]:
        inputs = inputs.swapaxes(0, 1)
        joined = (segments[:, 1:] == segments[:, :-1]).T
        first = ((1, 0), (0, 0))
        forward, backward = run_lstms(
            [
                Weights(self.size, name="forward")(inputs, jnp.pad(joined, first)),
                Weights(self.size, name="backward")(inputs[::-1], jnp.pad(joined[::-1], first)),
            ],
            self.half,
        )
        return jnp.concatenate([forward, backward[::-1]], axis=-1).swapaxes(0, 1)


@functools.partial(jax.custom_vjp, nondiff_argnums=(1,))
def run_lstms(directions: list[Direction], half: bool = False) -> list[Float[Array, "T B H"]]:
    """The outputs of each direction. With `half`, the factors of products are bfloat16.

    The gradient is written out so that a kernel's is one large product after the loop, where
    autodiff would add up a small one at every step.
    """
    return _forward(directions, half)[0]


def _sigmoid(x: Array) -> Array:
    return 0.5 * jnp.tanh(0.5 * x) + 0.5  # Cheaper than an exponential and a division.


def _cell(gates: list[Array], memory: Float[Array, "B H"]) -> State:
    write, forget, candidate, read = gates
    memory = _sigmoid(forget) * memory + _sigmoid(write) * jnp.tanh(candidate)
    return _sigmoid(read) * jnp.tanh(memory), memory


def _scan_together(
    step: Callable[[Direction, State, Any], tuple[State, Any]],
    directions: Sequence[Direction],
    steps: Sequence[Any],
    reverse: bool = False,
) -> tuple[list[State], list[Any]]:
    """One loop for all directions, from zero states, so that one's product overlaps another's."""

    def step_all(states: list[State], now: Sequence[Any]) -> tuple[list[State], list[Any]]:
        results = list(map(step, directions, states, now))
        return [state for state, _ in results], [trace for _, trace in results]

    zeros = [jnp.zeros((d.inputs.shape[1], len(d.bias) // 4), d.inputs.dtype) for d in directions]
    return jax.lax.scan(step_all, [(zero, zero) for zero in zeros], steps, reverse=reverse)


def _forward(directions: list[Direction], half: bool) -> tuple[list[Array], Any]:
    def step(lstm: Direction, state: State, now: tuple[Array, Array]) -> tuple[State, Any]:
        word, keep = now
        seen = jnp.concatenate([word, state[0] * keep], axis=-1)
        gates = multiply(seen, lstm.kernel, half) + lstm.bias
        # The old state is stored: on a CPU, XLA does not vectorise a tanh that feeds a store.
        return _cell(jnp.split(gates, 4, axis=-1), state[1] * keep), (*state, gates)

    directions = [lstm._replace(kernel=rounded(lstm.kernel, half)) for lstm in directions]
    steps = [(lstm.inputs, lstm.keep) for lstm in directions]
    finals, traces = _scan_together(step, directions, steps)
    outputs = [
        jnp.concatenate([earlier[1:], last[None]])
        for (last, _), (earlier, _, _) in zip(finals, traces, strict=True)
    ]
    return outputs, (directions, traces)


def _backward(half: bool, saved: Any, d_outputs: list[Array]) -> tuple[list[Direction]]:
    directions, traces = saved

    def step(lstm: Direction, d_state: State, now: tuple[Array, ...]) -> tuple[State, Array]:
        d_output, memory, gates, keep = now
        _, pull_back = jax.vjp(_cell, jnp.split(gates, 4, axis=-1), memory * keep)
        d_gates, d_memory = pull_back((d_state[0] + d_output, d_state[1]))
        d_gates = jnp.concatenate(d_gates, axis=-1)
        return (multiply(d_gates, lstm.kernel, half) * keep, d_memory * keep), d_gates

    def gradient(lstm: Direction, trace: tuple[Array, ...], d_gates: Array) -> Direction:
        d_gates = d_gates.reshape(-1, len(lstm.bias))
        seen = jnp.concatenate([lstm.inputs, trace[0] * lstm.keep], axis=-1)
        d_kernel = multiply(
            transposed(rounded(seen, half).reshape(len(d_gates), -1)), d_gates, half
        )
        d_inputs = multiply(d_gates, transposed(lstm.kernel[: lstm.inputs.shape[-1]]), half)
        d_inputs = d_inputs.reshape(lstm.inputs.shape)
        return Direction(d_kernel, d_gates.sum(axis=0), d_inputs, jnp.zeros_like(lstm.keep))

    backwards = [
        lstm._replace(kernel=transposed(lstm.kernel[lstm.inputs.shape[-1] :]))
        for lstm in directions
    ]
    steps = [
        (d_output, memories, gates, lstm.keep)
        for lstm, d_output, (_, memories, gates) in zip(directions, d_outputs, traces, strict=True)
    ]
    _, d_gates = _scan_together(step, backwards, steps, reverse=True)
    return (list(map(gradient, directions, traces, d_gates)),)


run_lstms.defvjp(_forward, _backward)
