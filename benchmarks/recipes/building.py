"""What the recipes of the bundled models share."""

import dataclasses
import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from absl import app, flags

import nner_jax
from benchmarks.recipes.compacting import LARGE_TABLE, compacted
from benchmarks.running import set_up_process
from nner_jax import Document, Entity
from nner_jax.core.document import Key, reading_order
from nner_jax.inference.saving import load_predictors, pack_predictors
from nner_jax.storage import model_folder
from nner_jax.storage.locating import locate
from nner_jax.system.paths import as_path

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


def run(
    build: Callable[[Path], Path],
    measure: Callable[[Path], None] | None = None,
    large_table: int = LARGE_TABLE,
) -> None:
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
        (predictor,) = load_predictors(locate(build(runs)))
        text = dataclasses.replace(predictor.text, only_english=True)
        (saved,) = pack_predictors([dataclasses.replace(predictor, text=text)])
        model_folder.write(as_path(OUTPUT.value), compacted(saved, large_table), indent=None)

    app.run(main)
