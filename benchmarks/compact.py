"""Exports the run that is best on dev with 16-bit weights, and scores that model on raw text.

python -m benchmarks.compact --output=DIR runs/tables/bundled-*
"""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from absl import app, flags

import nner_jax
from nner_jax.files import as_path
from nner_jax.inference import save_predictors
from nner_jax.reports.terminal import print_report

OUTPUT = flags.DEFINE_string("output", None, "the model folder to write", required=True)


def dev_f1(workdir: str) -> float:
    return json.loads(Path(workdir, "results.json").read_text())["dev"]["f1"]


def main(argv: Sequence[str]) -> None:
    if len(argv) < 2:
        raise app.UsageError("name the workdirs to choose from.")
    if Path(OUTPUT.value).exists():
        raise app.UsageError(f"{OUTPUT.value} exists. Delete it, or choose another --output.")
    best = max(argv[1:], key=dev_f1)
    save_predictors([nner_jax.load(best).predictor], as_path(OUTPUT.value), np.float16)
    model = nner_jax.load(OUTPUT.value)
    for split in ("genia:dev", "genia:test"):
        gold = nner_jax.read(split)
        # Bare strings, as users give them: the model finds the sentence breaks itself.
        predicted = model.predict([document.text for document in gold])
        print_report(f"{best} on {split}", nner_jax.evaluate(gold, predictions=predicted))


if __name__ == "__main__":
    app.run(main)
