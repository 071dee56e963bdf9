"""How time and memory grow with the input."""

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
from benchmarks.running import in_groups
from benchmarks.timing import alternate
from nner_jax import Document
from nner_jax.inference import Predictor
from nner_jax.text import count_words, split_words


def pruning(model: Predictor, texts: Sequence[str], rounds: int) -> dict[str, Any]:
    """BENSC on running text that is cut into sentences of one length."""
    network = model.network
    head = network.head
    every_span = head.clone(config=dataclasses.replace(head.config, tasks="spans"))
    exhaustive = dataclasses.replace(model, network=network.clone(head=every_span))
    words = split_words(" ".join(texts))[0][:6000]
    results = {}
    for length in (30, 100, 300):
        lines = map(" ".join, in_groups(words, length))
        sentences = [Document(line, sentences=((0, len(line)),)) for line in lines]
        contenders = {
            "pruned": predicting(model, sentences),
            # No score passes 1, so this times the classification and not the decoding of noise.
            "exhaustive": predicting(exhaustive, sentences, threshold=1.0),
        }
        results[str(length)] = alternate(contenders, rounds)
    return results


def growth(model: str, texts: Sequence[str], scratch: Path, new_words: int) -> dict[str, Any]:
    """The `predict` command on a tenfold input; the time of a one-line run is taken off."""
    source = scratch / "input"
    flags = [f"--model={model}", f"--input={source}", f"--output={scratch / 'output.jsonl'}"]

    def run(lines: list[str], one_document: bool = False) -> tuple[float, float]:
        records = (json.dumps({"text": line}) for line in lines)
        source.write_text(" ".join(lines) if one_document else "\n".join(records))
        return _predict(flags)

    def all_distinct(count: int) -> list[str]:
        lines = in_groups(range(count), 32)
        return [" ".join(f"w{number:x}" for number in line) for line in lines]

    run([*texts, "word " * 300])  # Fills the compilation cache.
    run(["word"])
    start_up, _ = run(["word"])
    results = {}
    for share in (10, 1):
        real = list(islice(cycle(texts), 50_000 // share))
        inputs = {"lines": real, "one_document": real, "distinct": all_distinct(new_words // share)}
        for name, lines in inputs.items():
            seconds, megabytes = run(lines, name == "one_document")
            words = sum(map(count_words, lines))
            results[f"{name}_{words}"] = {
                "seconds": round(seconds, 1),
                "microseconds_per_word": round((seconds - start_up) / words * 1e6, 1),
                "peak_mb": round(megabytes),
            }
    return results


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
