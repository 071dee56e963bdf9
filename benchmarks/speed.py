"""Measures nner-jax and its peers side by side on GENIA. docs/speed.md gives the method.

python -m benchmarks.speed [PART ...] --output=speed.json
"""

import functools
import gzip
import json
import logging
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

from absl import app, flags

import nner_jax
from benchmarks import cores
from benchmarks.running import chosen, data
from benchmarks.timing import alternate, best_of
from nner_jax.system.atomic import write_whole
from nner_jax.system.paths import as_path
from nner_jax.system.process import cache_compilations, keep_freed_memory

OUTPUT = flags.DEFINE_string("output", None, "the JSON file to write", required=True)
ROUNDS = flags.DEFINE_integer("rounds", 5, "timed turns for each contender", lower_bound=1)
SPACY = flags.DEFINE_string("spacy", "runs/spancat", "where the trained peer is kept")
Results = Iterator[tuple[str, Any]]


def predict(scratch: Path) -> Results:
    models = _ours(scratch) | {"spacy": _spancat()}
    texts = scratch / "texts.json"
    texts.write_text(json.dumps(_texts("genia:dev", "genia:test")))
    yield "predict_vs_spacy_one_core", cores.compare(models, texts, 1, ROUNDS.value)
    pair = {side: models[side] for side in ("ours", "spacy")}
    yield "predict_vs_spacy", cores.compare(pair, texts, 2, ROUNDS.value)
    yield "cold_predict_vs_spacy", cores.cold_start(models, ROUNDS.value)


def host(scratch: Path) -> Results:
    from benchmarks.ours import host_alone

    path = data("english/wikipedia.txt.gz")
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        yield "host_words_a_second", host_alone(list(islice(lines, 48_000)), ROUNDS.value)


def rounding(scratch: Path) -> Results:
    from benchmarks.ours import scores_by_precision

    yield "genia_dev_f1", scores_by_precision(nner_jax.read("genia:dev"))


def train(scratch: Path) -> Results:
    from benchmarks import ours, spacy_peer

    documents = nner_jax.read("genia:train")
    works = {}
    for name, precision in {"ours": "float32", "bfloat16": "bfloat16"}.items():
        trainee = ours.Trainee("rbm_genia", documents, precision)
        trainee.compile()
        works[name] = functools.partial(trainee.train, 20)
    peer, size = best_of(spacy_peer.SpanCat(documents[::80]).training, (8, 32, 128))
    timings = alternate(works | {"spacy": peer}, ROUNDS.value)
    yield "train_vs_spacy", timings | {"peer_batch_size": size}


def encoders(scratch: Path, precision: str = "float32") -> Results:
    from benchmarks import kernels

    dev = nner_jax.read("genia:dev")
    suffix = "" if precision == "float32" else f"_{precision}"
    yield f"lstm_vs_pytorch{suffix}", kernels.lstm(dev[::2], ROUNDS.value, precision)
    yield f"transformer_vs_pytorch{suffix}", kernels.transformer(dev[::6], ROUNDS.value, precision)


def bfloat16(scratch: Path) -> Results:
    return encoders(scratch, "bfloat16")


def growth(scratch: Path) -> Results:
    from benchmarks import scaling

    yield "growth", scaling.growth("genia", _texts("genia:train"), scratch, 10_000_000)


def pruning(scratch: Path) -> Results:
    from benchmarks import ours, scaling

    bensc = ours.Trainee("bensc_lstm_genia", nner_jax.read("genia:train")).finish_epoch(0.2)
    timings = scaling.pruning(bensc, _texts("genia:dev"), min(ROUNDS.value, 3))
    yield "bensc_pruned_vs_exhaustive", timings


PARTS = {
    part.__name__: part
    for part in (predict, host, rounding, train, encoders, bfloat16, growth, pruning)
}


def _texts(*splits: str) -> list[str]:
    return [document.text for document in nner_jax.read(splits)]


def _ours(scratch: Path) -> dict[str, str]:
    """The bundled model; as on a processor without bfloat16; with exact products; and `english`."""
    from benchmarks.ours import in_precision, predictor_of
    from nner_jax.inference import save_predictors

    for precision in ("auto", "float32"):
        if not (scratch / precision).exists():
            copy = in_precision(predictor_of("genia"), precision)
            save_predictors([copy], as_path(scratch / precision))
    copies = {name: str(scratch / name) for name in ("auto", "float32")}
    return {"ours": "genia", **copies, "english": "english"}


def _spancat() -> str:
    from benchmarks.spacy_peer import SpanCat

    if not (folder := Path(SPACY.value)).exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        SpanCat(nner_jax.read("genia:train")[::8]).learn(folder)
    return str(folder)


def _machine() -> dict[str, Any]:
    described = Path("/proc/cpuinfo").read_text()
    return {
        "processor": "".join(re.findall(r"model name\s*: (.*)", described)[:1]),
        "has_bfloat16": "bf16" in described,
        "cores": len(os.sched_getaffinity(0)),
    }


def main(argv: Sequence[str]) -> None:
    parts = chosen(PARTS, argv)
    os.environ["JAX_PLATFORMS"] = "cpu"
    logging.getLogger().setLevel(logging.ERROR)
    keep_freed_memory()  # As the command line does. The peers share this process, and the gain.
    cache_compilations()
    details = {}
    with tempfile.TemporaryDirectory() as scratch:
        for part in parts.values():
            for name, result in part(Path(scratch)):
                print(name, json.dumps(result), flush=True)
                details[name] = result
    ratios = {name: result["ratio"] for name, result in details.items() if "ratio" in result}
    results = {
        "ratios": {name: ratio["median"] for name, ratio in ratios.items()},
        "machine": _machine(),
        "versions": {name: version(name) for name in ("jax", "torch", "spacy", "transformers")},
        **details,
    }
    write_whole(as_path(OUTPUT.value), json.dumps(results, indent=2).encode())


if __name__ == "__main__":
    app.run(main)
