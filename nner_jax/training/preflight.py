"""Compiles a config's real steps for TPUs that need not exist, and reports what they would take."""

import dataclasses
import functools
import math
import re
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np
from jax.experimental import topologies
from jax.sharding import Mesh

from nner_jax.batching import Rows
from nner_jax.config import Config, TransformerConfig
from nner_jax.devices import by_rows, mesh_of, replicated
from nner_jax.errors import InputError
from nner_jax.inference.predictor import predict_step, rows_per_batch
from nner_jax.training.annotations import Annotations
from nner_jax.training.experiment import Experiment
from nner_jax.training.origin import Origin
from nner_jax.training.splits import load_splits
from nner_jax.training.step import Stepper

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
    if isinstance(config.encoder, TransformerConfig) and config.encoder.precision == "auto":
        on_tpu = dataclasses.replace(config.encoder, precision="bfloat16")
        config = dataclasses.replace(config, encoder=on_tpu)
    if not config.data.train:
        raise InputError("config: data.train is empty, and preflight takes its shapes from that.")
    origin = Origin(config) if config.init_from else None
    gold = Annotations(load_splits(config.data, config.seed).train)
    experiment = Experiment(config, [gold], origin)
    yield f"{topology}: {mesh.size} chips, {mesh.devices[0].device_kind}"
    yield f"{'step':<8}{'batch':>12}{'MB per chip':>14}{'MB exchanged':>14}"
    for name, shape, step, arguments in steps(experiment, mesh):
        try:
            compiled = step.lower(*arguments).compile()
        except jax.errors.JaxRuntimeError as error:
            if "RESOURCE_EXHAUSTED" not in str(error):
                raise
            raise InputError(
                f"the {name} step for {shape} does not fit a chip ({str(error)[:300]}). Lower "
                "batch.rows, or use train.accumulate, train.shard_parameters or "
                "encoder.rematerialize."
            ) from error
        memory, exchanged = _memory(compiled.memory_analysis()), exchanged_bytes(compiled.as_text())
        yield f"{name:<8}{shape:>12}{memory / 1e6:>14.1f}{exchanged / 1e6:>14.1f}"


def steps(experiment: Experiment, mesh: Mesh) -> Iterator[tuple[str, str, Any, tuple[Any, ...]]]:
    """For every batch shape: a step's name, that shape, the step and its abstract arguments."""

    def abstract(arrays: Any, sharding: Any) -> Any:
        return jax.tree.map(
            lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=sharding), arrays
        )

    stepper = Stepper(experiment, mesh)
    state = jax.tree.map(abstract, stepper.shapes, stepper.shardings)
    variables = abstract(state.variables, replicated(mesh))
    seed, threshold = abstract((np.int32(0), np.float32(0)), replicated(mesh))
    stop = abstract(np.zeros(mesh.size, bool), by_rows(mesh))
    slots = rows_per_batch(mesh, experiment.row_length) * experiment.row_length
    for width, rows in sorted({rows.width: rows for rows in experiment.plan.batches()}.items()):
        batch = experiment.examples.batch(rows.padded(stepper.row_multiple))
        shape = f"{len(batch.segments)}x{width}"
        yield "train", shape, stepper.step, (state, abstract(batch, by_rows(mesh)), seed, stop)
        empty = Rows(width, [[]] * max(1, slots // width)).padded(mesh.size)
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
