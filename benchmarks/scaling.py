"""How time and memory grow with the input, and how soon a cold command answers."""

import dataclasses
import json
import subprocess
import sys
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from benchmarks.ours import predicting
from benchmarks.timing import alternate, spread
from nner_jax import Document
from nner_jax.inference import Model
from nner_jax.text import count_words, split_words


def pruning(model: Model, texts: Sequence[str], rounds: int) -> dict[str, Any]:
    """BENSC on running text that is cut into sentences of one length."""
    network = model.predictor.network
    head = network.head
    every_span = head.clone(config=dataclasses.replace(head.config, tasks="spans"))
    exhaustive = Model(dataclasses.replace(model.predictor, network=network.clone(head=every_span)))
    words = split_words(" ".join(texts))[0][:6000]
    results = {}
    for length in (30, 100, 300):
        lines = [" ".join(words[at : at + length]) for at in range(0, len(words), length)]
        sentences = [Document(line, sentences=((0, len(line)),)) for line in lines]
        contenders = {
            "pruned": predicting(model, sentences),
            # No score passes 1, so this times the classification and not the decoding of noise.
            "exhaustive": predicting(exhaustive, sentences, threshold=1.0),
        }
        results[str(length)] = alternate(contenders, rounds)
    return results


def growth(model_dir: Path, texts: Sequence[str]) -> dict[str, Any]:
    """The `predict` command on a tenfold input; the time of a one-line run is taken off."""
    source, output = model_dir.with_name("input"), model_dir.with_name("output.jsonl")
    flags = [f"--model={model_dir}", f"--input={source}", f"--output={output}"]

    def run(lines: list[str], one_document: bool) -> tuple[float, float]:
        records = (json.dumps({"text": line}) for line in lines)
        source.write_text(" ".join(lines) if one_document else "\n".join(records))
        return _predict(flags)

    run([*texts, "word " * 300], one_document=False)  # Fills the compilation cache.
    start_up, _ = run(["word"], one_document=False)
    results = {}
    for name, counts in {"lines": (10_000, 100_000), "one_document": (6_500, 65_000)}.items():
        for count in counts:
            lines = list(islice(cycle(texts), count))
            seconds, megabytes = run(lines, name == "one_document")
            results[f"{name}_{count}"] = {
                "input_mb": round(source.stat().st_size / 1e6, 1),
                "seconds": round(seconds, 1),
                "microseconds_per_word": round(
                    (seconds - start_up) / sum(map(count_words, lines)) * 1e6, 1
                ),
                "peak_mb": round(megabytes),
            }
    return results


def cold_start(model_dir: Path, rounds: int) -> dict[str, float]:
    flags = [f"--model={model_dir}", "--text=The IL-2 gene is active in T cells."]
    _predict(flags)
    return spread(_predict(flags)[0] for _ in range(rounds))


# A child's own peak: `ru_maxrss` would start from its parent's size.
_MEASURED = """
import sys
from nner_jax.main import main
status = main()
print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
sys.exit(status)
"""


def _predict(flags: list[str]) -> tuple[float, float]:
    """Seconds, and the peak of resident memory in MB (Linux only)."""
    started = time.perf_counter()
    command = [sys.executable, "-c", _MEASURED, "predict", *flags]
    done = subprocess.run(command, check=True, capture_output=True, text=True)
    return time.perf_counter() - started, int(done.stdout.split()[-1]) * 1024 / 1e6
