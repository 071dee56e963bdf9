"""The LSTM recurrence over packed rows. T is time, B the batch, H the state's width.

What the inputs add to the gates is one product before the loop, and depends on each word alone.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from nner_jax.devices import Platform
from nner_jax.layers.products import multiply, product, product_with, rounded, transposed

State = tuple[Array, Array]  # The output and the memory, each [B, H].


class Direction(NamedTuple):
    """An LSTM and what it reads, in reading order. `keep` scales the state before each step."""

    kernel: Float[Array, "H gates"]
    projected: Float[Array, "T B gates"]
    keep: Float[Array, "T B 1"]
    rows: Int[Array, "T B"] | None = None  # With these, `projected` is a table to look up in.


class Weights(nn.Module):
    """Of one direction. Gates are input, forget, candidate, output."""

    width: int  # Of the inputs.
    size: int
    half: bool = False

    def setup(self) -> None:
        shape = (self.width + self.size, 4 * self.size)
        kernel = self.param("kernel", nn.initializers.glorot_uniform(), shape)
        bias = self.param("bias", lambda _: jnp.repeat(jnp.array([0.0, 1.0, 0.0, 0.0]), self.size))
        # A sigmoid is tanh(x / 2) / 2 + 1 / 2, so with these factors one tanh serves all gates.
        halves = jnp.repeat(jnp.array([0.5, 0.5, 1.0, 0.5]), self.size)
        self.scaled = *jnp.split(kernel * halves, [self.width]), bias * halves

    def __call__(self, inputs: Float[Array, "T B D"]) -> Float[Array, "T B gates"]:
        return product(inputs, self.scaled[0], 16 if self.half else 32) + self.scaled[2]

    def direction(self, projected: Array, keep: Array, rows: Array | None = None) -> Direction:
        return Direction(self.scaled[1], projected, keep, rows)


class BiLstm(nn.Module):
    width: int
    size: int
    platform: Platform = Platform()

    def setup(self) -> None:
        self.forward = Weights(self.width, self.size, self.platform.half)
        self.backward = Weights(self.width, self.size, self.platform.half)

    def __call__(
        self, inputs: Float[Array, "R W D"], segments: Int[Array, "R W"]
    ) -> Float[Array, "R W both"]:
        inputs = inputs.swapaxes(0, 1)
        return self.run(segments, [self.forward(inputs), self.backward(inputs[::-1])], [None, None])

    def project(self, words: Float[Array, "1 F D"]) -> Float[Array, "2 F gates"]:
        return jnp.concatenate([self.forward(words), self.backward(words)])

    def run(
        self, segments: Int[Array, "R W"], projected: Sequence[Array], rows: Sequence[Array | None]
    ) -> Float[Array, "R W both"]:
        """Each state starts from zero at an edge of each segment. For `rows`, see `Direction`."""
        platform, joined = self.platform, (segments[:, 1:] == segments[:, :-1]).T[..., None]
        keep = jnp.pad(joined, ((1, 1), (0, 0), (0, 0))).astype(projected[0].dtype)
        sides, keeps = (self.forward, self.backward), (keep[:-1], keep[:0:-1])
        directions = list(map(Weights.direction, sides, projected, keeps, rows))
        forward, backward = run_lstms(directions, platform.is_cpu, platform.bits)
        return jnp.concatenate([forward, backward[::-1]], axis=-1).swapaxes(0, 1)


@functools.partial(jax.custom_vjp, nondiff_argnums=(1, 2))
def run_lstms(directions: list[Direction], is_cpu: bool, bits: int) -> list[Float[Array, "T B H"]]:
    """The outputs of each direction. The factors of its product have so many `bits`.

    The gradient is written out so that a kernel's is one large product after the loop, where
    autodiff would add up a small one at every step.
    """
    return _forward(directions, is_cpu, bits)[0]


def _apart(values: Array, is_cpu: bool) -> Array:
    """On a CPU, XLA does not vectorise a tanh that it has fused with a slice or a store."""
    return jax.lax.optimization_barrier(values) if is_cpu else values


def _cell(gates: Float[Array, "B gates"], memory: Array, is_cpu: bool) -> State:
    write, forget, candidate, read = jnp.split(gates, 4, axis=-1)
    memory = _apart((0.5 * forget + 0.5) * memory + (0.5 * write + 0.5) * candidate, is_cpu)
    return (0.5 * read + 0.5) * _apart(jnp.tanh(memory), is_cpu), memory


def _scan_together(
    step: Callable[..., Any], products: list[Any], steps: list[Any], zero: Array, reverse: bool
) -> tuple[list[State], list[Any]]:
    """One loop for all directions, from zero states, so that one's product overlaps another's."""

    def step_all(states: list[State], now: Sequence[Any]) -> tuple[list[State], list[Any]]:
        results = list(map(step, products, states, now))
        return [state for state, _ in results], [trace for _, trace in results]

    return jax.lax.scan(step_all, [(zero, zero)] * len(steps), steps, reverse=reverse)


def _forward(directions: list[Direction], is_cpu: bool, bits: int) -> tuple[list[Array], Any]:
    def step(own: Any, state: State, now: tuple[Array, Array]) -> tuple[State, Any]:
        (times_kernel, lstm), (read, keep) = own, now
        projected = read if lstm.rows is None else lstm.projected.at[read].get(mode="clip")
        gates = _apart(jnp.tanh(_apart(projected, is_cpu) + times_kernel(state[0] * keep)), is_cpu)
        return _cell(gates, state[1] * keep, is_cpu), (gates, *state)

    products = [(product_with(lstm.kernel, bits), lstm) for lstm in directions]
    steps = [(x.projected if x.rows is None else x.rows, x.keep) for x in directions]
    zero = directions[0].keep[0] * jnp.zeros(len(directions[0].kernel))
    finals, traces = _scan_together(step, products, steps, zero, False)
    outputs = [jnp.concatenate([traces[x][1][1:], finals[x][0][None]]) for x in (0, 1)]
    return outputs, [(x.kernel, x.keep, *own) for x, own in zip(directions, traces, strict=True)]


def _backward(
    is_cpu: bool, bits: int, saved: Any, d_outputs: list[Array]
) -> tuple[list[Direction]]:
    half = bits == 16

    def step(times_kernel: Any, d_state: State, now: tuple[Array, ...]) -> tuple[State, Array]:
        gates, memory, keep, d_output = now
        _, pull_back = jax.vjp(functools.partial(_cell, is_cpu=is_cpu), gates, memory * keep)
        d_gates, d_memory = pull_back((d_state[0] + d_output, d_state[1]))
        d_sums = d_gates * (1 - gates**2)
        return (times_kernel(d_sums) * keep, d_memory * keep), d_sums

    def gradient(own: tuple[Array, ...], d_sums: Array) -> Direction:
        kernel, keep, _, earlier, _ = own
        seen = transposed(rounded(earlier * keep, half).reshape(-1, len(kernel)))
        d_kernel = multiply(seen, d_sums.reshape(-1, kernel.shape[1]), half)
        return Direction(d_kernel, d_sums, jnp.zeros_like(keep))

    products = [product_with(transposed(rounded(kernel, half)), bits) for kernel, *_ in saved]
    steps = [
        (gates, memories, keep, d_output)
        for (_, keep, gates, _, memories), d_output in zip(saved, d_outputs, strict=True)
    ]
    _, d_sums = _scan_together(step, products, steps, jnp.zeros_like(d_outputs[0][0]), True)
    return (list(map(gradient, saved, d_sums)),)


run_lstms.defvjp(_forward, _backward)
