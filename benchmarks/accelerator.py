"""Measures whatever device JAX finds, with no network and no corpus. docs/speed.md has the method.

python -m benchmarks.accelerator [--output=FILE]
"""

import dataclasses
import json
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import jax
import numpy as np
from absl import app, flags

from nner_jax import Document, Entity
from nner_jax.batching import Batch, Rows, pack
from nner_jax.config import resolve
from nner_jax.devices import Platform, mesh_of, place_batch, place_rows, place_whole
from nner_jax.inference import Model
from nner_jax.process import collect_garbage_seldom, keep_freed_memory
from nner_jax.training.annotations import Annotations
from nner_jax.training.experiment import LARGE_BATCHES_PER_EPOCH, Experiment
from nner_jax.training.step import Stepper

TOLERANCE = 0.05  # Of the sum of all probabilities, between rounded products and exact ones.
SENTENCE, ROW_LENGTH = 32, 64  # Words, of a piece each; and slots.
MINILM = {"hidden_size": 384, "num_hidden_layers": 6, "num_attention_heads": 12}
TINY = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
WORDS = [f"w{number}" for number in range(10_000)]


def invented(count: int) -> list[Document]:
    """Words by Zipf's law. A few are names, and a name with the next word is an outer one."""
    chances = 1 / np.arange(10, 10 + len(WORDS))
    drawn = np.random.default_rng(0).choice(
        len(WORDS), (count, SENTENCE - 2), p=chances / sum(chances)
    )
    documents = []
    for numbers in drawn:
        text = " ".join(WORDS[number] for number in numbers)
        edges = np.cumsum([0, *(len(WORDS[number]) + 1 for number in numbers)]).tolist()
        spans = [
            (edges[at], edges[at + size] - 1, label)
            for at in np.flatnonzero(numbers[:-1] < 3)
            for size, label in ((2, "outer"), (1, "inner"))
        ]
        documents.append(Document(text, tuple(Entity(*x, text[x[0] : x[1]]) for x in spans)))
    return documents


def write_random_bert(folder: Path, sizes: dict[str, int]) -> None:
    import safetensors.numpy

    size, pieces = sizes["hidden_size"], ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    tables = {"word": len(pieces), "position": 512, "token_type": 2}
    shapes = {f"embeddings.{x}_embeddings.weight": (rows, size) for x, rows in tables.items()}
    square = ("self.query", "self.key", "self.value", "output.dense")
    dense = {f"attention.{name}": (size, size) for name in square}
    dense |= {"intermediate.dense": (4 * size, size), "output.dense": (size, 4 * size)}
    dense |= {f"{name}.LayerNorm": (size,) for name in ("attention.output", "output")}
    layers = product(range(sizes["num_hidden_layers"]), dense.items())
    layers = [(f"encoder.layer.{number}.{name}", shape) for number, (name, shape) in layers]
    for name, shape in [*layers, ("embeddings.LayerNorm", (size,))]:
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    draw = np.random.default_rng(0).normal
    tensors = {x: draw("Norm.weight" in x, 0.02, y).astype("f") for x, y in shapes.items()}
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")
    settings = sizes | {"vocab_size": len(pieces), "intermediate_size": 4 * size}
    (folder / "config.json").write_text(json.dumps(settings))
    (folder / "vocab.txt").write_text("\n".join(pieces))


def timed(whole: Callable[[], int], on_device: Callable[[], Any], seconds: float) -> dict[str, Any]:
    """`whole` returns its words. `on_device` takes the same steps, on a batch that is there."""

    def turn(work: Callable[[], Any]) -> float:
        started, turns = time.perf_counter(), 0
        while not turns or time.perf_counter() - started < seconds:
            work()
            turns += 1
        return (time.perf_counter() - started) / turns

    started = time.perf_counter()
    words, first = whole(), time.perf_counter() - started
    on_device()
    warm, alone = turn(whole), turn(on_device)
    return {
        "words_a_second": round(words / warm),
        "compile_seconds": round(first - warm, 1),
        "busy": round(min(1, alone / warm), 2),
    }


def measure(encoder: str, head: str, small: bool = False) -> dict[str, Any]:
    mesh, seconds = mesh_of(jax.local_devices()), 0 if small else 4
    with tempfile.TemporaryDirectory() as folder:
        settings: dict[str, Any] = {"encoder.vectors": "", "encoder.word_size": 200}
        if encoder == "transformer":
            write_random_bert(Path(folder), TINY if small else MINILM)
            settings = {"encoder.model": folder}
        settings |= {"head.kind": head, "batch.row_length": ROW_LENGTH, "train.max_steps": 200}
        settings |= {"head.max_span_length": 10} if head == "rbm" else {}
        name = "custom" if encoder == "lstm" else "custom_transformer"
        platform = Platform.of(mesh, resolve(name, settings).encoder)
        slots = 128 if small else platform.training_slots
        documents = invented(2 * LARGE_BATCHES_PER_EPOCH * slots // SENTENCE)
        config = resolve(name, settings | {"batch.slots": slots})
        experiment = Experiment(config, [Annotations(documents)])
    stepper, steps = Stepper(experiment, mesh), 2 if platform.is_cpu else 20
    state, stop = stepper.initial_state(), place_rows(np.zeros(mesh.size, bool), mesh)

    def batch_of(step: int) -> Batch:
        examples, rows = experiment.batch(step)
        return place_batch(examples, rows.padded(stepper.row_multiple), mesh)

    def train(batch: Callable[[int], Batch]) -> int:
        nonlocal state
        for step in range(steps):
            state, _ = stepper.step(state, batch(step), np.int32(0), stop)
        jax.block_until_ready(state)
        sentences = (row for x in range(steps) for row in experiment.batch(x)[1].passages)
        return sum(map(len, sentences)) * (SENTENCE - 2)

    report, ready = {"encoder": encoder, "head": head, "slots": slots}, batch_of(0)
    trained = timed(lambda: train(batch_of), lambda: train(lambda _: ready), seconds)

    variables = jax.device_get(state.variables)
    predictor = experiment.predictor(place_whole(variables, mesh), 0.5, mesh)
    texts = [Document(x.text) for x in invented(steps * platform.prediction_slots // SENTENCE)]
    examples, model = predictor.examples(texts), Model(predictor)
    plan = pack(examples.passages.slots, ROW_LENGTH, predictor.rows_per_batch)
    full = place_batch(examples, plan.batches()[0].padded(mesh.size), mesh)
    predicted = timed(
        lambda: len(model.predict(texts)) * (SENTENCE - 2),
        lambda: jax.block_until_ready(
            [predictor.launch(full, 1, 0.5, False) for _ in range(steps)]
        ),
        seconds,
    )
    stats = mesh.devices[0].memory_stats() or {}  # A CPU has none, and the process stands in.
    resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak = stats.get("peak_bytes_in_use", resident * (1 if sys.platform == "darwin" else 1024))
    report |= {"train": trained, "predict": predicted, "peak_mb": round(peak / 1e6)}
    return report | {"difference": difference(predictor, variables, documents[:8])}


def difference(predictor: Any, variables: Any, documents: Sequence[Document]) -> float:
    """Between the probabilities of spans on the device, and with exact products on the CPU."""
    cpu, encoder = mesh_of(jax.devices("cpu")[:1]), predictor.network.encoder
    exact = encoder.clone(config=dataclasses.replace(encoder.config, precision="float32"))
    network = predictor.network.clone(encoder=exact)
    reference = dataclasses.replace(
        predictor, network=network, mesh=cpu, variables=place_whole(variables, cpu)
    )
    tables = []
    for each in predictor, reference:
        rows = Rows(ROW_LENGTH, [[index] for index in range(len(documents))])
        batch = place_batch(each.examples(documents), rows.padded(each.mesh.size), each.mesh)
        spans = jax.device_get(each.launch(batch, ROW_LENGTH, 1e-9, False))
        table = np.zeros((len(spans.first), ROW_LENGTH, ROW_LENGTH, 2))
        at = np.arange(len(table))[:, None], spans.first, spans.last
        np.add.at(table, at, spans.probabilities)
        tables.append(table[: len(documents)])
    if not tables[1].any():
        sys.exit("The model scores no span, so nothing was compared.")
    return float(np.abs(tables[0] - tables[1]).sum() / tables[1].sum())


def main(argv: Sequence[str]) -> None:
    keep_freed_memory()
    collect_garbage_seldom()
    jax.config.update("jax_enable_compilation_cache", False)
    devices, reports = jax.local_devices(), []
    print(f"{len(devices)} x {devices[0].device_kind}, JAX {jax.__version__}", flush=True)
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
