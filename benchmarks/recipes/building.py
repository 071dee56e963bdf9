"""What the recipes of the bundled models share."""

import dataclasses
import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from absl import app, flags

import nner_jax
from nner_jax import Document, Entity
from nner_jax.allocator import collect_garbage_seldom, keep_freed_memory
from nner_jax.document import reading_order
from nner_jax.files import as_path
from nner_jax.inference import save_predictors

OUTPUT = flags.DEFINE_string("output", None, "the model folder to write; without it, only scores")
RUNS = flags.DEFINE_string("runs", "runs", "holds a workdir for each stage")


def data(name: str) -> Path:
    return Path(os.environ["NNER_DATA_DIR"], name)


def with_entities(document: Document, more: Sequence[tuple[int, int, str]]) -> Document:
    new = (Entity(start, end, label, document.text[start:end]) for start, end, label in more)
    entities = {entity.key: entity for entity in (*new, *document.entities)}.values()
    return dataclasses.replace(document, entities=tuple(sorted(entities, key=reading_order)))


def run(build: Callable[[Path], Path], measure: Callable[[Path], None] | None = None) -> None:
    """`build` gives a workdir, whose model is written. `measure` scores the one in the package."""

    def main(argv: Sequence[str]) -> None:
        keep_freed_memory()
        collect_garbage_seldom()
        logging.getLogger("nner_jax").setLevel(logging.INFO)
        runs = Path(RUNS.value).absolute()
        runs.mkdir(parents=True, exist_ok=True)
        if measure and not OUTPUT.value:
            return measure(runs)
        if not OUTPUT.value or Path(OUTPUT.value).exists():
            raise app.UsageError("--output must name a folder that does not exist yet.")
        predictor = nner_jax.load(build(runs)).predictor
        # The hashes of sentences would take megabytes.
        small = dataclasses.replace(predictor, sentences=predictor.sentences[:0])
        save_predictors([small], as_path(OUTPUT.value), compact=True)

    app.run(main)
