"""Compiles a config's real steps for TPUs that need not exist, and reports what they would take."""

import functools
import math
import re
import tempfile
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np
from etils import epath
from jax import ShapeDtypeStruct
from jax.experimental import topologies
from jax.sharding import Mesh

from nner_jax.batching import Rows
from nner_jax.config import Config
from nner_jax.config.versions import Command
from nner_jax.devices import Platform, by_rows, mesh_of, replicated
from nner_jax.errors import InputError
from nner_jax.inference.predictor import predict_step
from nner_jax.training.experiment import Experiment
from nner_jax.training.job import begun
from nner_jax.training.step import Stepper
from nner_jax.training.workdir import with_slots

_COLLECTIVE = re.compile(
    r"= (.*?) (?:all-reduce|all-gather|reduce-scatter|all-to-all|collective-permute)"
    r"(?:-done)?\((?:.*channel_id=(\d+))?"
)
_ARRAY = re.compile(r"\b(?:pred|[a-z]+(\d+))\[([\d,]*)\]")


def check(config: Config, topology: str) -> Iterator[str]:
    """The lines of the report."""
    try:
        mesh = mesh_of(topologies.get_topology_desc(topology, "tpu").devices)
    except (RuntimeError, ValueError, NotImplementedError) as error:
        raise InputError(
            f"cannot describe the TPU topology {topology} ({str(error)[:200]}). It needs a name "
            "such as v5e:4x4, and the extra `tpu`, best in an environment of its own."
        ) from error
    config = with_slots(config, Platform.of(mesh, config.encoder).training_slots)
    with (
        tempfile.TemporaryDirectory() as folder,
        begun(config, epath.Path(folder), Command()) as job,
    ):
        planned = list(steps(job.experiment_on(job.splits.train), mesh))
    yield f"{topology}: {mesh.size} chips, {mesh.devices[0].device_kind}"
    yield f"{'step':<8}{'batch':>12}{'MB per chip':>14}{'MB exchanged':>14}"
    for name, shape, step, arguments in planned:
        try:
            compiled = step.lower(*arguments).compile()
        except jax.errors.JaxRuntimeError as error:
            if "RESOURCE_EXHAUSTED" not in str(error):
                raise
            raise InputError(
                f"the {name} step for {shape} does not fit a chip ({str(error)[:300]}). Lower "
                "batch.slots, or use train.accumulate, train.shard_parameters or "
                "encoder.rematerialize."
            ) from error
        memory, exchanged = _memory(compiled.memory_analysis()), exchanged_bytes(compiled.as_text())
        yield f"{name:<8}{shape:>12}{memory / 1e6:>14.1f}{exchanged / 1e6:>14.1f}"


def steps(experiment: Experiment, mesh: Mesh) -> Iterator[tuple[str, str, Any, tuple[Any, ...]]]:
    """For every batch shape: a step's name, that shape, the step and its abstract arguments."""

    def abstract(arrays: Any, sharding: Any) -> Any:
        return jax.tree.map(lambda x: ShapeDtypeStruct(x.shape, x.dtype, sharding=sharding), arrays)

    stepper = Stepper(experiment, mesh)
    state = jax.tree.map(abstract, stepper.shapes, stepper.shardings)
    variables = abstract(state.variables, replicated(mesh))
    seed, threshold = abstract((np.int32(0), np.float32(0)), replicated(mesh))
    stop = abstract(np.zeros(mesh.size, bool), by_rows(mesh))
    batches = {}  # Sources differ in their targets.
    for examples, rows in map(experiment.batch, range(experiment.total_steps)):
        if (key := (examples.target_shape, rows.width)) not in batches:
            batch = examples.batch(rows.padded(stepper.row_multiple))
            batches[key] = abstract(batch, by_rows(mesh))
    for (_, width), batch in sorted(batches.items()):
        yield "train", f"{len(batch.segments)}x{width}", stepper.step, (state, batch, seed, stop)
    predictor = experiment.predictor({}, 0.0, mesh)
    for width in sorted({width for _, width in batches}):
        height = max(1, predictor.rows_per_batch * predictor.row_length // width)
        empty = Rows(width, [[]] * height).padded(mesh.size)
        batch = abstract(experiment.examples.batch(empty)._replace(targets=None), by_rows(mesh))
        predict = jax.jit(functools.partial(predict_step, experiment.network, mesh, width))
        yield "predict", f"{len(empty.passages)}x{width}", predict, (variables, batch, threshold)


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
