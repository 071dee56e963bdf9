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

from nner_jax.devices.platform import Platform
from nner_jax.nn.layers.products import multiply, product, product_with, rounded, transposed

State = tuple[Array, Array]  # The output and the memory, each [B, H].
Step = Callable[[State, tuple[Array, ...]], tuple[State, Any]]  # The body of a `lax.scan`.


class Direction(NamedTuple):
    """An LSTM and what it reads, in reading order. `keep` scales the state before each step."""

    kernel: Float[Array, "H gates"]
    projected: Float[Array, "T B gates"]
    keep: Float[Array, "T B 1"]
    rows: Int[Array, "T B"] | None = None  # With these, `projected` is a table to look up in.


class _Trace(NamedTuple):
    """What the gradient needs of one direction. Outputs and memories are those before each step."""

    kernel: Float[Array, "H gates"]
    keep: Float[Array, "T B 1"]
    gates: Float[Array, "T B gates"]
    outputs: Float[Array, "T B H"]
    memories: Float[Array, "T B H"]


class LstmWeights(nn.Module):
    """The weights of one direction. Gates are input, forget, candidate, output."""

    width: int  # Of the inputs.
    size: int
    half: bool = False

    def setup(self) -> None:
        shape = (self.width + self.size, 4 * self.size)
        kernel = self.param("kernel", nn.initializers.glorot_uniform(), shape)
        bias = self.param("bias", lambda _: jnp.repeat(jnp.array([0.0, 1.0, 0.0, 0.0]), self.size))
        # A sigmoid is tanh(x / 2) / 2 + 1 / 2, so with these factors one tanh serves all gates.
        halves = jnp.repeat(jnp.array([0.5, 0.5, 1.0, 0.5]), self.size)
        self.input_kernel, self.state_kernel = jnp.split(kernel * halves, [self.width])
        self.scaled_bias = bias * halves

    def __call__(self, inputs: Float[Array, "T B D"]) -> Float[Array, "T B gates"]:
        """What the inputs add to the gates."""
        return product(inputs, self.input_kernel, 16 if self.half else 32) + self.scaled_bias

    def direction(self, projected: Array, keep: Array, rows: Array | None = None) -> Direction:
        return Direction(self.state_kernel, projected, keep, rows)


class BiLstm(nn.Module):
    width: int
    size: int
    platform: Platform = Platform()

    def setup(self) -> None:
        self.forward = LstmWeights(self.width, self.size, self.platform.half)
        self.backward = LstmWeights(self.width, self.size, self.platform.half)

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
        joined = (segments[:, 1:] == segments[:, :-1]).T[..., None]
        keep = jnp.pad(joined, ((1, 1), (0, 0), (0, 0))).astype(projected[0].dtype)
        directions = [
            self.forward.direction(projected[0], keep[:-1], rows[0]),
            self.backward.direction(projected[1], keep[:0:-1], rows[1]),
        ]
        forward, backward = run_lstms(directions, self.platform.is_cpu, self.platform.bits)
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
    steps: Sequence[Step], inputs: list[tuple[Array, ...]], zero: Array, reverse: bool
) -> tuple[list[State], list[Any]]:
    """One loop for all directions, from zero states, so that one's product overlaps another's."""

    def step_all(
        states: list[State], now: list[tuple[Array, ...]]
    ) -> tuple[list[State], list[Any]]:
        results = [step(state, read) for step, state, read in zip(steps, states, now, strict=True)]
        return [state for state, _ in results], [trace for _, trace in results]

    return jax.lax.scan(step_all, [(zero, zero) for _ in steps], inputs, reverse=reverse)


def _forward_step(lstm: Direction, is_cpu: bool, bits: int) -> Step:
    times_kernel = product_with(lstm.kernel, bits)

    def step(state: State, now: tuple[Array, ...]) -> tuple[State, tuple[Array, Array, Array]]:
        output, memory = state
        read, keep = now
        projected = read if lstm.rows is None else lstm.projected.at[read].get(mode="clip")
        gates = _apart(jnp.tanh(_apart(projected, is_cpu) + times_kernel(output * keep)), is_cpu)
        return _cell(gates, memory * keep, is_cpu), (gates, output, memory)

    return step


def _forward(
    directions: list[Direction], is_cpu: bool, bits: int
) -> tuple[list[Array], list[_Trace]]:
    steps = [_forward_step(lstm, is_cpu, bits) for lstm in directions]
    inputs: list[tuple[Array, ...]] = [
        (lstm.projected if lstm.rows is None else lstm.rows, lstm.keep) for lstm in directions
    ]
    zero = directions[0].keep[0] * jnp.zeros(len(directions[0].kernel))
    finals, recorded = _scan_together(steps, inputs, zero, reverse=False)
    outputs = []
    traces = []
    for lstm, (last_output, _), record in zip(directions, finals, recorded, strict=True):
        trace = _Trace(lstm.kernel, lstm.keep, *record)
        outputs.append(jnp.concatenate([trace.outputs[1:], last_output[None]]))
        traces.append(trace)
    return outputs, traces


def _backward_step(trace: _Trace, is_cpu: bool, bits: int) -> Step:
    times_kernel = product_with(transposed(rounded(trace.kernel, bits == 16)), bits)

    def step(d_state: State, now: tuple[Array, ...]) -> tuple[State, Array]:
        gates, memory, keep, d_output = now
        _, pull_back = jax.vjp(functools.partial(_cell, is_cpu=is_cpu), gates, memory * keep)
        d_gates, d_memory = pull_back((d_state[0] + d_output, d_state[1]))
        d_sums = d_gates * (1 - gates**2)
        return (times_kernel(d_sums) * keep, d_memory * keep), d_sums

    return step


def _backward(
    is_cpu: bool, bits: int, traces: list[_Trace], d_outputs: list[Array]
) -> tuple[list[Direction]]:
    half = bits == 16
    steps = [_backward_step(trace, is_cpu, bits) for trace in traces]
    inputs: list[tuple[Array, ...]] = [
        (trace.gates, trace.memories, trace.keep, d_output)
        for trace, d_output in zip(traces, d_outputs, strict=True)
    ]
    _, all_d_sums = _scan_together(steps, inputs, jnp.zeros_like(d_outputs[0][0]), reverse=True)
    gradients = []
    for trace, d_sums in zip(traces, all_d_sums, strict=True):
        size, gate_count = trace.kernel.shape
        seen = transposed(rounded(trace.outputs * trace.keep, half).reshape(-1, size))
        d_kernel = multiply(seen, d_sums.reshape(-1, gate_count), half)
        gradients.append(Direction(d_kernel, d_sums, jnp.zeros_like(trace.keep)))
    return (gradients,)


run_lstms.defvjp(_forward, _backward)
