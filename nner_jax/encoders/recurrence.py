"""The LSTM recurrence over packed rows. T is time, B the batch, H the state's width."""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

State = tuple[Array, Array]  # The output and the memory, each [B, H].
Trace = tuple[Array, Array, Array]  # For each step: what it saw, its memory and its gates.


class Lstm(nn.Module):
    """One direction. The state starts from zero at each step where `carry_on` is false."""

    size: int
    reverse: bool = False

    @nn.compact
    def __call__(
        self, inputs: Float[Array, "T B D"], carry_on: Bool[Array, "T B"]
    ) -> Float[Array, "T B H"]:
        shape = (inputs.shape[-1] + self.size, 4 * self.size)
        kernel = self.param("kernel", nn.initializers.glorot_uniform(), shape)
        # Gates are input, forget, candidate, output; forgetting starts half closed.
        bias = self.param("bias", lambda _: jnp.repeat(jnp.array([0.0, 1.0, 0.0, 0.0]), self.size))
        return lstm(kernel, bias, inputs, carry_on[..., None].astype(inputs.dtype), self.reverse)


class BiLstm(nn.Module):
    size: int

    @nn.compact
    def __call__(self, inputs: Float[Array, "R W D"], segments: Array) -> Float[Array, "R W 2*H"]:
        inputs = inputs.swapaxes(0, 1)
        joined = (segments[:, 1:] == segments[:, :-1]).T
        forward = Lstm(self.size, name="forward")(inputs, jnp.pad(joined, ((1, 0), (0, 0))))
        backward = Lstm(self.size, True, name="backward")(inputs, jnp.pad(joined, ((0, 1), (0, 0))))
        return jnp.concatenate([forward, backward], axis=-1).swapaxes(0, 1)


@functools.partial(jax.custom_vjp, nondiff_argnums=(4,))
def lstm(
    kernel: Float[Array, "D+H 4*H"],
    bias: Float[Array, " 4*H"],
    inputs: Float[Array, "T B D"],
    keep: Float[Array, "T B 1"],
    reverse: bool,
) -> Float[Array, "T B H"]:
    """Runs an LSTM, scaling its state by `keep` before each step.

    The gradient is written out so that the kernel's is one large product after the loop, where
    autodiff would add up a small one at every step.
    """
    return _forward(kernel, bias, inputs, keep, reverse)[0]


def _sigmoid(x: Array) -> Array:
    return 0.5 * jnp.tanh(0.5 * x) + 0.5  # Cheaper than an exponential and a division.


def _cell(gates: list[Array], memory: Float[Array, "B H"]) -> State:
    write, forget, candidate, read = gates
    memory = _sigmoid(forget) * memory + _sigmoid(write) * jnp.tanh(candidate)
    return _sigmoid(read) * jnp.tanh(memory), memory


def _forward(
    kernel: Array, bias: Array, inputs: Array, keep: Array, reverse: bool
) -> tuple[Array, tuple[Array, Array, Trace]]:
    def step(state: State, now: tuple[Array, Array]) -> tuple[State, tuple[Array, Trace]]:
        word, kept = now
        seen, memory = jnp.concatenate([word, state[0] * kept], axis=-1), state[1] * kept
        gates = seen @ kernel + bias
        state = _cell(jnp.split(gates, 4, axis=-1), memory)
        return state, (state[0], (seen, memory, gates))

    start: State = (jnp.zeros((inputs.shape[1], len(bias) // 4), inputs.dtype),) * 2
    outputs, trace = jax.lax.scan(step, start, (inputs, keep), reverse=reverse)[1]
    return outputs, (kernel, keep, trace)


def _backward(
    reverse: bool, saved: tuple[Array, Array, Trace], d_outputs: Array
) -> tuple[Array, Array, Array, None]:
    kernel, keep, (seen, memories, gates) = saved
    transposed = kernel.T
    input_size = seen.shape[-1] - memories.shape[-1]

    def step(d_state: State, now: tuple[Array, ...]) -> tuple[State, tuple[Array, Array]]:
        d_output, memory, gate, kept = now
        _, pull_back = jax.vjp(_cell, jnp.split(gate, 4, axis=-1), memory)
        d_gates, d_memory = pull_back((d_state[0] + d_output, d_state[1]))
        d_gate = jnp.concatenate(d_gates, axis=-1)
        d_word, d_hidden = jnp.split(d_gate @ transposed, [input_size], axis=-1)
        return (d_hidden * kept, d_memory * kept), (d_word, d_gate)

    start: State = (jnp.zeros_like(d_outputs[0]),) * 2
    steps = (d_outputs, memories, gates, keep)
    d_inputs, d_gates = jax.lax.scan(step, start, steps, reverse=not reverse)[1]
    return jnp.einsum("tbd,tbg->dg", seen, d_gates), d_gates.sum(axis=(0, 1)), d_inputs, None


lstm.defvjp(_forward, _backward)
