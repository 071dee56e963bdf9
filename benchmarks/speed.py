"""Measures nner-jax and its peers side by side on GENIA. docs/speed.md gives the method.

python -m benchmarks.speed --output=speed.json
"""

import json
import logging
import os
import platform
import tempfile
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from absl import app, flags

import nner_jax
from benchmarks.timing import alternate, best_of
from nner_jax.allocator import keep_freed_memory
from nner_jax.files import as_path, write_whole

OUTPUT = flags.DEFINE_string("output", None, "the JSON file to write", required=True)
ROUNDS = flags.DEFINE_integer("rounds", 5, "timed turns for each contender", lower_bound=1)
PEERS = ("predict_vs_spacy", "train_vs_spacy", "lstm_vs_pytorch", "transformer_vs_pytorch")


def measure(rounds: int, scratch: Path) -> Iterator[tuple[str, Any]]:
    from benchmarks import kernels, ours, scaling, spacy_peer
    from nner_jax.devices import cache_compilations

    cache_compilations()
    train, dev = nner_jax.read("genia:train"), nner_jax.read("genia:dev")
    texts = [document.text for document in dev]

    trainee, spancat = ours.Trainee("rbm_genia", train), spacy_peer.SpanCat(train[::40])
    model = trainee.finish_epoch(threshold=0.45)  # Also compiles every shape.
    peer, size = best_of(spancat.training, (8, 32, 128))
    timings = alternate({"ours": lambda: trainee.train(50), "spacy": peer}, rounds)
    yield "train_vs_spacy", timings | {"peer_batch_size": size}

    peer, size = best_of(lambda size: spancat.predicting(texts[::3], size), (8, 32, 128, 512))
    timings = alternate({"ours": ours.predicting(model, texts), "spacy": peer}, rounds)
    yield "predict_vs_spacy", timings | {"peer_batch_size": size}

    yield "lstm_vs_pytorch", kernels.lstm(dev, rounds)
    yield "transformer_vs_pytorch", kernels.transformer(dev[::3], rounds)

    model.save(scratch / "model")
    yield "cold_predict_seconds", scaling.cold_start(scratch / "model", rounds)
    yield "growth", scaling.growth(scratch / "model", texts)
    bensc = ours.Trainee("bensc_lstm_genia", train).finish_epoch(threshold=0.2)
    yield "bensc_pruned_vs_exhaustive", scaling.pruning(bensc, texts, min(rounds, 3))


def main(argv: Sequence[str]) -> None:
    os.environ["JAX_PLATFORMS"] = "cpu"
    logging.getLogger().setLevel(logging.ERROR)
    keep_freed_memory()  # As the command line does. The peers share this process, and the gain.
    details = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, result in measure(ROUNDS.value, Path(scratch)):
            print(name, json.dumps(result), flush=True)
            details[name] = result
    results = {
        "ratios": {name: details[name]["ratio"]["median"] for name in PEERS},
        "machine": {"processor": platform.machine(), "cores": os.cpu_count()},
        "versions": {name: version(name) for name in ("jax", "torch", "spacy", "transformers")},
        **details,
    }
    write_whole(as_path(OUTPUT.value), json.dumps(results, indent=2).encode())


if __name__ == "__main__":
    app.run(main)
