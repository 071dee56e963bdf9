"""Prediction core for core: each side in processes of its own, each pinned to one core."""

import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from operator import truediv
from pathlib import Path
from typing import Any

from benchmarks.timing import Work, alternate, best_of, spread
from nner_jax.system.process import cache_compilations, keep_freed_memory

SENTENCE = "The IL-2 gene is active in T cells."
_COLD_SPACY = """
import sys
sys.modules["torch"] = None  # spaCy imports it if it is installed, and does not need it.
import spacy
doc = spacy.load(sys.argv[1])(sys.argv[2])
print(list(doc.spans["sc"]))
"""


def compare(models: dict[str, str], texts: Path, cores: int, rounds: int) -> dict[str, Any]:
    """`models` has the folder of each side, with "spacy" last, and `texts` a JSON list."""
    with contextlib.ExitStack() as stack:
        works = {
            side: stack.enter_context(_workers(side, folder, texts, cores))
            for side, folder in models.items()
        }
        return alternate(works, rounds)


def cold_start(models: dict[str, str], rounds: int) -> dict[str, Any]:
    """Seconds from launch to the answer for one sentence. The first turn fills the caches."""
    ours = ["-m", "nner_jax.main", "predict", f"--model={models['ours']}", f"--text={SENTENCE}"]

    def seconds(arguments: Sequence[str]) -> float:
        started = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        return time.perf_counter() - started

    theirs = ["-c", _COLD_SPACY, models["spacy"], SENTENCE]
    turns = [(seconds(ours), seconds(theirs)) for _ in range(rounds + 1)][1:]
    our_seconds, their_seconds = zip(*turns, strict=True)
    return {
        "ours_seconds": spread(our_seconds),
        "spacy_seconds": spread(their_seconds),
        "ratio": spread(map(truediv, their_seconds, our_seconds)),
    }


@contextlib.contextmanager
def _workers(side: str, folder: str, texts: Path, cores: int) -> Iterator[Work]:
    """Every process does the whole job, at the same time."""
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-m", "benchmarks.cores", side, folder, str(texts)]
    with contextlib.ExitStack() as stack:
        processes = [
            stack.enter_context(subprocess.Popen(["taskset", "-c", str(core), *command], **pipes))
            for core in sorted(os.sched_getaffinity(0))[:cores]
        ]

        def work() -> int:
            for process in processes:
                print(file=process.stdin, flush=True)
            return sum(int(process.stdout.readline()) for process in processes)

        work()  # Waits until they have loaded, so that nothing else is timed meanwhile.
        yield work


def _serve(side: str, folder: str, path: str) -> None:

    keep_freed_memory()
    texts = json.loads(Path(path).read_text())
    if side != "spacy":
        cache_compilations()  # Before JAX is imported.
        from benchmarks.ours import predicting, predictor_of

        work = predicting(predictor_of(folder), texts)
    else:
        import spacy

        from benchmarks.spacy_peer import predicting as theirs

        nlp = spacy.load(folder)
        _, size = best_of(lambda size: theirs(nlp, texts[::16], size), (8, 32, 128))
        work = theirs(nlp, texts[::4], size)
    for _ in sys.stdin:
        print(work(), flush=True)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
