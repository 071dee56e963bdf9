"""Measures whether corpora with other labels help a model of GENIA. The same command resumes.

python -m benchmarks.further_corpora [PART ...] [--workdir=runs/tables]

The parts are together and before. They need biomedical/ in NNER_DATA_DIR.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import nner_jax
from benchmarks.recipes.biomedical.corpora import MEASURED, OTHERS
from benchmarks.running import WORKDIR, run_parts
from nner_jax import Document
from nner_jax.sources.copies import without_copies

CONFIG = "rbm_minilm_genia"
EPOCHS = 3
GENIA_LABELS = ["DNA", "RNA", "cell_line", "cell_type", "protein"]
RELATED_LABELS = {"Gene", "Cell"}
Entry = dict[str, Any]


def genia(split: str) -> Entry:
    return {"path": f"genia:{split}", "labels": GENIA_LABELS}


def related_corpora() -> list[Entry]:
    """Those that mark genes or cells, without the sentences on which GENIA is scored."""
    scored = nner_jax.read(["genia:dev", "genia:test"])
    return [
        {"path": without_copies(corpus.read(*corpus.splits), scored), "labels": corpus.labels}
        for corpus in MEASURED + OTHERS
        if RELATED_LABELS.intersection(corpus.labels)
    ]


def trained(name: str, overrides: Mapping[str, object]) -> Path:
    workdir = Path(WORKDIR.value, f"further-{name}")
    shared = {
        "data.train": genia("train"),
        "data.dev": genia("dev"),
        "data.test": [],
        "train.epochs": EPOCHS,
        "encoder.precision": "bfloat16",
        "head.max_span_length": 10,  # Else each mix of corpora would choose its own.
    }
    nner_jax.train(CONFIG, workdir, {**shared, **overrides})
    return workdir


def against_genia_alone(name: str, workdir: Path) -> str:
    gold = nner_jax.read("genia:dev")
    alone = _found(trained("alone", {}), gold)
    report = nner_jax.evaluate(gold, predictions=_found(workdir, gold), baseline=alone)
    paired = report["baseline"]
    low, high = paired["difference_interval"]
    return (
        f"{name}: dev F1 {report['f1']:.2%}, against {paired['f1']:.2%} for GENIA alone; "
        f"difference {paired['difference']:.2%} ({low:.2%} to {high:.2%}), "
        f"p = {paired['p_value']:.2g}"
    )


def _found(workdir: Path, gold: list[Document]) -> list[Document]:
    return nner_jax.load(workdir).predict(gold, labels=GENIA_LABELS)


def together() -> Iterator[str]:
    """One pass over the other corpora is spread among the passes over GENIA."""
    once = [entry | {"weight": 1 / EPOCHS} for entry in related_corpora()]
    workdir = trained("together", {"data.train": [genia("train"), *once]})
    yield against_genia_alone("together", workdir)


def before() -> Iterator[str]:
    """One pass over the other corpora gives the start for GENIA."""
    start = trained("start", {"data.train": related_corpora(), "data.dev": [], "train.epochs": 1})
    yield against_genia_alone("before", trained("before", {"init_from": start}))


if __name__ == "__main__":
    run_parts(together, before)
