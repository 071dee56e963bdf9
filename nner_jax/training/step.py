"""The training state, and the compiled step that advances it on a mesh."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax.traverse_util import flatten_dict, unflatten_dict
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array, Bool, Float, Int

from nner_jax.batching import Batch, Rows
from nner_jax.devices.mesh import AXIS, by_rows, place_whole, replicated
from nner_jax.devices.platform import Platform
from nner_jax.nn.layers.dropout import HASHED
from nner_jax.nn.layers.merging import apply_merge, plan_merge
from nner_jax.nn.network import Variables
from nner_jax.training.experiment import Experiment
from nner_jax.training.optimizer import make_optimizer

SMALLEST_SHARDED = 4096  # Elements. Gathering less costs more than it saves.


class State(NamedTuple):
    """All that a checkpoint holds of the network. Each `Any` is a tree of arrays."""

    step: Int[Array, ""]
    params: Any
    constants: Any
    optimizer: Any
    average: Any  # Of the parameters over recent steps; None unless `train.average` is set.

    @property
    def variables(self) -> Variables:
        """What is evaluated and exported."""
        return {"params": self.average or self.params, "constants": self.constants}


class Outcome(NamedTuple):
    loss: Float[Array, ""]  # Per word of the global batch.
    gradient_norm: Float[Array, ""]
    stop: Bool[Array, ""]  # Whether any host asked to stop.


class Stepper:
    """An experiment's compiled step on a mesh, and the state that it starts from."""

    def __init__(self, experiment: Experiment, mesh: Mesh) -> None:
        self._experiment = experiment
        self._config = experiment.config.train
        frozen_layers = getattr(experiment.network.encoder.config, "frozen_layers", 0)
        self._optimizer = make_optimizer(self._config, experiment.total_steps, frozen_layers)
        self._mesh = mesh
        self._platform = Platform.of(mesh, experiment.network.encoder.config)
        self.row_multiple = mesh.size * self._config.accumulate
        drawn = jax.eval_shape(self._draw, self._seed)
        self.merge = plan_merge(drawn, experiment.take_given_arrays())
        self.shapes = jax.eval_shape(self._state_of, drawn)
        self.shardings = jax.tree.map(self._sharding, self.shapes)
        self.step = jax.jit(
            self._step,
            in_shardings=(self.shardings, by_rows(mesh), replicated(mesh), by_rows(mesh)),
            out_shardings=(self.shardings, replicated(mesh)),
            donate_argnums=0,
        )

    def initial_state(self) -> State:
        def initial(given: dict[str, tuple[Array, Array]], seed: Int[Array, ""]) -> State:
            return self._state_of(apply_merge(self._draw(seed), given))

        given = place_whole(self.merge.arrays, self._mesh)
        return jax.jit(initial, out_shardings=self.shardings)(given, self._seed)

    @property
    def _seed(self) -> np.int32:
        return np.int32(self._experiment.config.seed)

    def _draw(self, seed: Int[Array, ""]) -> dict[str, Array]:
        experiment = self._experiment
        batch = experiment.examples.batch(Rows(experiment.row_length, [[]]))
        key = jax.random.fold_in(jax.random.key(seed), 2**31)  # No step has this number.
        batch = jax.tree.map(jnp.asarray, batch)._replace(platform=self._platform)
        drawn = experiment.network.init(key, batch, method="loss")
        return flatten_dict({name: drawn[name] for name in drawn if name != "losses"}, sep="/")

    def _state_of(self, arrays: dict[str, Array]) -> State:
        variables = unflatten_dict(arrays, sep="/")
        params = variables["params"]
        return State(
            step=jnp.zeros((), jnp.int32),
            params=params,
            constants=variables.get("constants", {}),
            optimizer=self._optimizer.init(params),
            average=params if self._config.average else None,
        )

    def _sharding(self, array: jax.ShapeDtypeStruct) -> NamedSharding:
        """With `shard_parameters`, an array is split along its longest axis that divides evenly."""
        axes = [axis for axis, size in enumerate(array.shape) if size % self._mesh.size == 0]
        if not (self._config.shard_parameters and axes and array.size >= SMALLEST_SHARDED):
            return replicated(self._mesh)
        longest = max(axes, key=array.shape.__getitem__)
        return NamedSharding(self._mesh, PartitionSpec(*[None] * longest, AXIS))

    def _step(
        self, state: State, batch: Batch, seed: Int[Array, ""], stop: Bool[Array, " devices"]
    ) -> tuple[State, Outcome]:
        key = jax.random.fold_in(jax.random.key(seed), state.step)
        with self._platform.tracing():
            loss, gradients = self._gradients(state, batch, key)
        updates, optimizer = self._optimizer.update(gradients, state.optimizer, state.params)
        params = optax.apply_updates(state.params, updates)
        average = state.average
        if average is not None:
            # Early on, the average forgets faster, or it would hold on to the random start.
            decay = jnp.minimum(self._config.average, (1 + state.step) / (10 + state.step))
            average = optax.incremental_update(params, average, 1 - decay)
        outcome = Outcome(loss, optax.tree.norm(gradients), stop.any())
        return State(state.step + 1, params, state.constants, optimizer, average), outcome

    def _gradients(self, state: State, batch: Batch, key: Array) -> tuple[Float[Array, ""], Any]:
        words = jnp.maximum((batch.segments > 0).sum(), 1)

        @jax.value_and_grad
        def gradients_of(params: Any, rows: Batch, key: Array) -> Any:
            # Whole parameters at their use make the compiler move weights, not activations.
            variables = {"params": params, "constants": state.constants}
            variables = jax.lax.with_sharding_constraint(variables, replicated(self._mesh))
            rows = rows._replace(platform=self._platform)
            keys = {"dropout": key, HASHED: jax.random.fold_in(key, 1)}
            network = self._experiment.network
            loss, _ = network.apply(variables, rows, rngs=keys, method="loss", mutable="losses")
            return loss / words

        parts = self._config.accumulate
        if parts == 1:
            return gradients_of(state.params, batch, key)

        def add_part(total: Any, part: tuple[Batch, Array]) -> tuple[Any, None]:
            return optax.tree.add(total, gradients_of(state.params, *part)), None

        def in_parts(array: Array) -> Array:
            """Each part takes every n-th row, so that it has rows on every device."""
            return array.reshape(-1, parts, *array.shape[1:]).swapaxes(0, 1)

        split = jax.tree.map(in_parts, batch)
        zeros = (jnp.zeros(()), optax.tree.zeros_like(state.params))
        total, _ = jax.lax.scan(add_part, zeros, (split, jax.random.split(key, parts)))
        return total
