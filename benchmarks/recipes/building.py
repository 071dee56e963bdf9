"""What the recipes of the bundled models share."""

import dataclasses
import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from absl import app, flags

import nner_jax
from benchmarks.running import set_up_process
from nner_jax import Document, Entity
from nner_jax.core.document import Key, reading_order
from nner_jax.storage import model_folder
from nner_jax.storage.locating import locate
from nner_jax.storage.model_folder import Saved
from nner_jax.system.paths import as_path

LARGE_TABLE = 500_000  # Numbers.
OUTPUT = flags.DEFINE_string("output", None, "the model folder to write; without it, only scores")
RUNS = flags.DEFINE_string("runs", "runs", "holds a workdir for each stage")


def trained(config: str, workdir: Path, overrides: Mapping[str, object] | None = None) -> Path:
    """`workdir`, once its run has finished. A finished run is not scored again."""
    if not (workdir / "results.json").exists():
        nner_jax.train(config, workdir, overrides)
    return workdir


def with_entities(document: Document, more: Sequence[Key]) -> Document:
    new = (Entity(start, end, label, document.text[start:end]) for start, end, label in more)
    entities = {entity.key: entity for entity in (*new, *document.entities)}.values()
    return dataclasses.replace(document, entities=tuple(sorted(entities, key=reading_order)))


def compacted(saved: Saved) -> Saved:
    """Large tables in 8 bits, other weights in 16, and no hashes of sentences: megabytes."""
    tensors = {}
    for name, array in saved.tensors.items():
        if array.ndim == 2 and array.size > LARGE_TABLE:
            scales = (np.abs(array).max(axis=1, keepdims=True) / 127).clip(1e-4).astype(np.float16)
            tensors[name] = np.round(array / scales).clip(-127, 127).astype(np.int8)
            tensors[name + model_folder.SCALES] = scales
        elif name not in ("sentences", "held_out"):
            tensors[name] = array.astype(np.float16) if array.dtype.kind == "f" else array
    return saved._replace(tensors=tensors)


def run(build: Callable[[Path], Path], measure: Callable[[Path], None] | None = None) -> None:
    """`build` gives a workdir, whose model is written. `measure` scores the one in the package."""

    def main(argv: Sequence[str]) -> None:
        set_up_process()
        logging.getLogger("nner_jax").setLevel(logging.INFO)
        runs = Path(RUNS.value).absolute()
        runs.mkdir(parents=True, exist_ok=True)
        if measure and not OUTPUT.value:
            return measure(runs)
        if not OUTPUT.value or Path(OUTPUT.value).exists():
            raise app.UsageError("--output must name a folder that does not exist yet.")
        saved = model_folder.read(locate(build(runs)))
        model_folder.write(as_path(OUTPUT.value), compacted(saved), indent=None)

    app.run(main)
