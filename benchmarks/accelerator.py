"""Measures whatever device JAX finds, with no network and no corpus. docs/speed.md has the method.

python -m benchmarks.accelerator [--output=FILE]
"""

import json
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import jax
import numpy as np
from absl import app, flags
from jax.sharding import Mesh
from jaxtyping import Float

from benchmarks.invented import SENTENCE_WORDS, invented_corpus, write_random_bert
from benchmarks.ours import in_precision
from benchmarks.running import peak_bytes, set_up_process
from nner_jax.batching import Batch, Rows, pack
from nner_jax.config import resolve
from nner_jax.core.document import Document
from nner_jax.devices.mesh import mesh_of, place_batch, place_rows, place_whole
from nner_jax.inference import Predictor
from nner_jax.nn.network import Thresholds, Variables
from nner_jax.pipeline import Pipeline
from nner_jax.pipeline.model import Model
from nner_jax.sources.annotations import Annotations
from nner_jax.training.batch_size import LARGE_BATCHES_PER_EPOCH, USUAL_SLOTS
from nner_jax.training.experiment import Experiment
from nner_jax.training.step import Stepper

TOLERANCE = 0.05  # Of the sum of all probabilities, between rounded products and exact ones.
SENTENCE_SLOTS = SENTENCE_WORDS + 2
ROW_LENGTH = 64
MINILM = {"hidden_size": 384, "num_hidden_layers": 6, "num_attention_heads": 12}
TINY = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}


def measure(encoder: str, head: str, small: bool = False) -> dict[str, Any]:
    """With `small` it only shows that the measurement runs."""
    mesh = mesh_of(jax.local_devices())
    seconds = 0 if small else 4
    experiment = _experiment(encoder, head, mesh, small)
    steps = 2 if jax.default_backend() == "cpu" else 20
    training, variables = _time_training(experiment, mesh, steps, seconds)
    predictor = experiment.predictor(place_whole(variables, mesh), 0.5, mesh)
    return {
        "encoder": encoder,
        "head": head,
        "slots": experiment.config.batch.slots,
        "train": training,
        "predict": _time_prediction(predictor, steps, seconds),
        "peak_mb": round(_peak_memory(mesh) / 1e6),
        "difference": difference(predictor, invented_corpus(8)),
    }


def timed(
    whole: Callable[[], int], on_device: Callable[[], object], seconds: float
) -> dict[str, float]:
    """`whole` returns its words. `on_device` takes the same steps, on a batch that is there."""

    def seconds_a_turn(work: Callable[[], object]) -> float:
        started = time.perf_counter()
        turns = 0
        while not turns or time.perf_counter() - started < seconds:
            work()
            turns += 1
        return (time.perf_counter() - started) / turns

    started = time.perf_counter()
    words = whole()
    cold = time.perf_counter() - started
    on_device()
    warm = seconds_a_turn(whole)
    return {
        "words_a_second": round(words / warm),
        "compile_seconds": round(cold - warm, 1),
        "busy": round(min(1, seconds_a_turn(on_device) / warm), 2),
    }


def difference(predictor: Predictor, documents: Sequence[Document]) -> float:
    """How far the probabilities of spans on the device are from exact ones on the CPU."""
    cpu = mesh_of(jax.devices("cpu")[:1])
    variables = place_whole(jax.device_get(predictor.variables), cpu)
    reference = replace(in_precision(predictor, "float32"), mesh=cpu, variables=variables)
    exact = _probabilities(reference, documents)
    if not exact.any():
        sys.exit("The model scores no span, so nothing was compared.")
    return float(np.abs(_probabilities(predictor, documents) - exact).sum() / exact.sum())


def _experiment(encoder: str, head: str, mesh: Mesh, small: bool) -> Experiment:
    overrides = {"head.kind": head, "batch.row_length": ROW_LENGTH, "train.max_steps": 200}
    if head == "rbm":
        overrides["head.max_span_length"] = 10
    with tempfile.TemporaryDirectory() as folder:
        if encoder == "transformer":
            name = "custom_transformer"
            write_random_bert(Path(folder), TINY if small else MINILM)
            overrides["encoder.model"] = folder
        else:
            name = "custom"
            overrides |= {"encoder.vectors": "", "encoder.word_size": 200}
        slots = 128 if small else mesh.size * USUAL_SLOTS
        config = resolve(name, overrides | {"batch.slots": slots})
        documents = invented_corpus(2 * LARGE_BATCHES_PER_EPOCH * slots // SENTENCE_SLOTS)
        return Experiment(config, [Annotations(documents)])


def _time_training(
    experiment: Experiment, mesh: Mesh, steps: int, seconds: float
) -> tuple[dict[str, float], Variables]:
    """The figures, and the weights that it ends with."""
    stepper = Stepper(experiment, mesh)
    state = stepper.initial_state()
    stop = place_rows(np.zeros(mesh.size, bool), mesh)
    rows = [row for step in range(steps) for row in experiment.batch(step)[1].passages]
    words = sum(map(len, rows)) * SENTENCE_WORDS

    def batch_of(step: int) -> Batch:
        examples, planned = experiment.batch(step)
        return place_batch(examples, planned.padded(stepper.row_multiple), mesh)

    def train(batch: Callable[[int], Batch]) -> int:
        nonlocal state
        for step in range(steps):
            state, _ = stepper.step(state, batch(step), np.int32(0), stop)
        jax.block_until_ready(state)
        return words

    ready = batch_of(0)
    figures = timed(lambda: train(batch_of), lambda: train(lambda _: ready), seconds)
    return figures, jax.device_get(state.variables)


def _time_prediction(predictor: Predictor, steps: int, seconds: float) -> dict[str, float]:
    count = steps * predictor.platform.prediction_slots // SENTENCE_SLOTS
    texts = [Document(document.text) for document in invented_corpus(count)]
    examples = predictor.examples(texts)
    first, *_ = pack(examples.passages.slots, ROW_LENGTH, predictor.rows_per_batch).batches()
    full = place_batch(examples, first.padded(predictor.mesh.size), predictor.mesh)
    model = Model(Pipeline.of([predictor]))

    def launch_all() -> None:
        thresholds = Thresholds.at(predictor.threshold)
        jax.block_until_ready([predictor.launch(full, 1, thresholds, False) for _ in range(steps)])

    return timed(lambda: len(model.predict(texts)) * SENTENCE_WORDS, launch_all, seconds)


def _peak_memory(mesh: Mesh) -> int:
    """In bytes. A CPU keeps no such figure, and the process stands in."""
    stats = mesh.devices[0].memory_stats() or {}
    return stats.get("peak_bytes_in_use") or peak_bytes(resource.getrusage(resource.RUSAGE_SELF))


def _probabilities(
    predictor: Predictor, documents: Sequence[Document]
) -> Float[np.ndarray, "documents first last 2"]:
    rows = Rows(ROW_LENGTH, [[index] for index in range(len(documents))])
    mesh = predictor.mesh
    batch = place_batch(predictor.examples(documents), rows.padded(mesh.size), mesh)
    spans = jax.device_get(predictor.launch(batch, ROW_LENGTH, Thresholds.at(1e-9), False))
    table = np.zeros((len(spans.first), ROW_LENGTH, ROW_LENGTH, 2))
    np.add.at(table, (np.arange(len(table))[:, None], spans.first, spans.last), spans.probabilities)
    return table[: len(documents)]


def main(argv: Sequence[str]) -> None:
    set_up_process()
    jax.config.update("jax_enable_compilation_cache", False)
    devices = jax.local_devices()
    print(f"{len(devices)} x {devices[0].device_kind}, JAX {jax.__version__}", flush=True)
    reports = []
    for encoder, head in product(("lstm", "transformer"), ("rbm", "bensc")):
        reports.append(measure(encoder, head))
        print(json.dumps(reports[-1]), flush=True)
    if flags.FLAGS.output:
        Path(flags.FLAGS.output).write_text(json.dumps(reports, indent=2))
    if not all(report["difference"] < TOLERANCE for report in reports):
        sys.exit(f"The device's probabilities differ from the CPU's by over {TOLERANCE:.0%}.")


if __name__ == "__main__":
    flags.DEFINE_string("output", None, "a JSON file for the figures")
    app.run(main)
