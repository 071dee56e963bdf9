"""What the recipes of the bundled models share."""

import dataclasses
import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from absl import app, flags

import nner_jax
from benchmarks.recipes.compacting import LARGE_TABLE, compacted
from benchmarks.running import set_up_process
from nner_jax.inference.saving import load_predictors, pack_predictors
from nner_jax.storage import model_folder
from nner_jax.storage.locating import locate
from nner_jax.system.paths import as_path

OUTPUT = flags.DEFINE_string("output", None, "the model folder to write")
START = flags.DEFINE_string("start", None, "a model that takes the place of the first stage")
RUNS = flags.DEFINE_string("runs", "runs", "holds a workdir for each stage")


def trained(config: str, workdir: Path, overrides: Mapping[str, object] | None = None) -> Path:
    """`workdir`, once its run has finished. A finished run is not scored again."""
    if not (workdir / "results.json").exists():
        nner_jax.train(config, workdir, overrides)
    return workdir


def run(build: Callable[[Path], Path], large_table: int = LARGE_TABLE, **chosen: Any) -> None:
    """`build` gives a workdir, whose model is written. `chosen` overrides what dev chose."""

    def main(argv: Sequence[str]) -> None:
        set_up_process()
        logging.getLogger("nner_jax").setLevel(logging.INFO)
        runs = Path(RUNS.value).absolute()
        runs.mkdir(parents=True, exist_ok=True)
        if not OUTPUT.value or Path(OUTPUT.value).exists():
            raise app.UsageError("--output must name a folder that does not exist yet.")
        (predictor,) = load_predictors(locate(build(runs)))
        text = dataclasses.replace(predictor.text, only_english=True)
        shipped = dataclasses.replace(predictor, text=text, **chosen)
        (saved,) = pack_predictors([shipped])
        model_folder.write(as_path(OUTPUT.value), compacted(saved, large_table), indent=None)

    app.run(main)


def alphabet_of(model: Path) -> frozenset[str]:
    return frozenset(model_folder.read_description(locate(model))["lexicon"]["alphabet"])


def lines_of(path: Path) -> list[str]:
    """Of one of a recipe's text files, without its comments."""
    lines = path.read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]
