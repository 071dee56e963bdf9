"""Scores the model `biomedical`, for its card.

python -m benchmarks.recipes.biomedical.scores [PART ...] [--model=biomedical] [--runs=runs]

The parts are tests and ncbi. The latter needs the recipe's second stage in --runs.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from absl import flags

import nner_jax
from benchmarks.recipes.biomedical.corpora import MEASURED, NCBI
from benchmarks.recipes.building import RUNS
from benchmarks.running import data, percent, run_parts, table_row
from nner_jax import Document
from nner_jax.scoring import Report
from nner_jax.system.paths import PathLike

MODEL = flags.DEFINE_string("model", "biomedical", "the model to score")


def tests() -> Iterator[str]:
    """Against the gold as published, and then against that which the model learns from."""
    for corpus in MEASURED:
        published = corpus.as_published("test")
        found = _predicted(MODEL.value, published, corpus.labels)
        altered = nner_jax.evaluate(corpus.read("test"), predictions=found)
        yield _row(
            corpus.name, nner_jax.evaluate(published, predictions=found), percent(altered["f1"])
        )
    columns = nner_jax.read(data("bc5cdr/test.tsv.gz"))
    found = _predicted(MODEL.value, columns, ["Chemical", "Disease"])
    yield _row("bc5cdr, each sentence alone", nner_jax.evaluate(columns, predictions=found))


def ncbi() -> Iterator[str]:
    gold = NCBI.as_published("dev")
    found = _predicted(Path(RUNS.value, "second"), gold, NCBI.labels)
    yield _row(NCBI.name, nner_jax.evaluate(gold, predictions=found))


def _predicted(model: PathLike, gold: Sequence[Document], labels: Sequence[str]) -> list[Document]:
    """On bare text. An inner name that the corpus does not mark is wrong."""
    return nner_jax.load(model).predict([document.text for document in gold], labels=labels)


def _row(name: str, report: Report, *more: str) -> str:
    return table_row(name, *(percent(report[key]) for key in ("precision", "recall", "f1")), *more)


if __name__ == "__main__":
    run_parts(tests, ncbi)
