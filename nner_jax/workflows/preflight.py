"""Compiles a config's real steps for TPUs that need not exist, and reports what they would take."""

import functools
import math
import re
import tempfile
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import jax
import numpy as np
from etils import epath
from jax import ShapeDtypeStruct
from jax.experimental import topologies
from jax.sharding import Mesh, NamedSharding

from nner_jax.batching import Rows
from nner_jax.config import Config
from nner_jax.config.loading import Command
from nner_jax.core.errors import InputError
from nner_jax.devices.mesh import by_rows, mesh_of, replicated
from nner_jax.inference.predictor import predict_step
from nner_jax.nn.network import Thresholds
from nner_jax.training.experiment import Experiment
from nner_jax.training.step import Stepper
from nner_jax.workflows.job import begun

_COLLECTIVE = re.compile(
    r"= (.*?) (?:all-reduce|all-gather|reduce-scatter|all-to-all|collective-permute)"
    r"(?:-done)?\((?:.*channel_id=(\d+))?"
)
T = TypeVar("T")
_ARRAY = re.compile(r"\b(?:pred|[a-z]+(\d+))\[([\d,]*)\]")


class PlannedStep(NamedTuple):
    """A step for one shape of batch, with arguments that have shapes and no values."""

    name: str
    shape: str
    step: jax.stages.Wrapped
    arguments: tuple[object, ...]


def check(config: Config, topology: str) -> Iterator[str]:
    """The lines of the report."""
    try:
        mesh = mesh_of(topologies.get_topology_desc(topology, "tpu").devices)
    except (RuntimeError, ValueError, NotImplementedError) as error:
        raise InputError(
            f"cannot describe the TPU topology {topology} ({str(error)[:200]}). It needs a name "
            "such as v5e:4x4, and the extra `tpu`, best in an environment of its own."
        ) from error
    with (
        tempfile.TemporaryDirectory() as folder,
        begun(config, epath.Path(folder), Command()) as job,
    ):
        planned = list(steps(job.experiment_on(job.splits.train), mesh))
    yield f"{topology}: {mesh.size} chips, {mesh.devices[0].device_kind}"
    yield f"{'step':<8}{'batch':>12}{'MB per chip':>14}{'MB exchanged':>14}"
    for step in planned:
        compiled = _compiled(step)
        memory = _memory(compiled.memory_analysis())
        exchanged = exchanged_bytes(compiled.as_text() or "")
        yield f"{step.name:<8}{step.shape:>12}{memory / 1e6:>14.1f}{exchanged / 1e6:>14.1f}"


def steps(experiment: Experiment, mesh: Mesh) -> Iterator[PlannedStep]:
    """Every step that the experiment would compile."""
    stepper = Stepper(experiment, mesh)
    state = jax.tree.map(_abstract, stepper.shapes, stepper.shardings)
    seed = _abstract(np.int32(0), replicated(mesh))
    stop = _abstract(np.zeros(mesh.size, bool), by_rows(mesh))
    batches = {}  # By the shape of their targets, in which sources differ, and by their width.
    for examples, rows in map(experiment.batch, range(experiment.total_steps)):
        key = examples.target_shape, rows.width
        if key not in batches:
            batch = examples.batch(rows.padded(stepper.row_multiple))
            batches[key] = _abstract(batch, by_rows(mesh))
    for (_, width), batch in sorted(batches.items()):
        shape = f"{len(batch.segments)}x{width}"
        yield PlannedStep("train", shape, stepper.step, (state, batch, seed, stop))

    predictor = experiment.predictor({}, 0.0, mesh)
    variables = _abstract(state.variables, replicated(mesh))
    thresholds = _abstract(Thresholds.at(0.0), replicated(mesh))
    for width in sorted({width for _, width in batches}):
        height = max(1, predictor.rows_per_batch * predictor.row_length // width)
        empty = Rows(width, [[] for _ in range(height)]).padded(mesh.size)
        batch = _abstract(experiment.examples.batch(empty)._replace(targets=None), by_rows(mesh))
        predict = jax.jit(functools.partial(predict_step, experiment.network, mesh, width))
        shape = f"{len(empty.passages)}x{width}"
        yield PlannedStep("predict", shape, predict, (variables, batch, thresholds))


def _abstract(arrays: T, sharding: NamedSharding) -> T:
    return jax.tree.map(
        lambda array: ShapeDtypeStruct(array.shape, array.dtype, sharding=sharding), arrays
    )


def _compiled(planned: PlannedStep) -> jax.stages.Compiled:
    try:
        return planned.step.lower(*planned.arguments).compile()
    except jax.errors.JaxRuntimeError as error:
        if "RESOURCE_EXHAUSTED" not in str(error):
            raise
        raise InputError(
            f"the {planned.name} step for {planned.shape} does not fit a chip "
            f"({str(error)[:300]}). Lower batch.slots, or use train.accumulate, "
            "train.shard_parameters or encoder.rematerialize."
        ) from error


def exchanged_bytes(hlo: str) -> int:
    """The size of the results of all collectives; one inside a loop counts once."""
    # The compiler spreads a collective over several instructions, which share its channel.
    found = enumerate(_COLLECTIVE.findall(hlo))
    results = {channel or index: result for index, (result, channel) in found}
    return sum(
        int(bits or 8) // 8 * math.prod(int(size) for size in sizes.split(",") if size)
        for result in results.values()
        for bits, sizes in _ARRAY.findall(result)
    )


def _memory(stats: Any) -> int:
    held = stats.argument_size_in_bytes + stats.output_size_in_bytes - stats.alias_size_in_bytes
    return int(held + stats.temp_size_in_bytes + stats.generated_code_size_in_bytes)
