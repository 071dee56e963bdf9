"""Measures learning from sources that mark little, on BC5CDR. The same command resumes.

python -m benchmarks.any_labels [PART ...] [--workdir=runs/tables]

The parts are halves and names. They need bc5cdr/ in NNER_DATA_DIR.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path

import nner_jax
from benchmarks.running import WORKDIR, data, run_parts
from nner_jax.names.loading import load_names
from nner_jax.pipeline import Options, Pipeline

TRAIN = data("bc5cdr/train.tsv.gz")
TEST = data("bc5cdr/test.tsv.gz")
START = {"init_from": "genia", "data.test": TEST, "encoder.precision": "bfloat16"}


def trained(name: str, overrides: Mapping[str, object]) -> str:
    report = nner_jax.train("custom", Path(WORKDIR.value, name), {**START, **overrides})["test"]
    return f"{name}: test F1 {report['f1']:.2%}, at the threshold {report['threshold']}"


def halves() -> Iterator[str]:
    train = nner_jax.read(TRAIN)
    first = train[: len(train) // 2]
    second = train[len(train) // 2 :]
    dev = nner_jax.read(data("bc5cdr/devel.tsv.gz"))[:1000]
    same = {"data.dev": dev, "train.max_steps": 700, "train.eval_every": 700}
    apart = [{"path": first, "labels": ["Chemical"]}, {"path": second, "labels": ["Disease"]}]
    yield trained("one-half", same | {"data.train": first})
    yield trained("two-halves", same | {"data.train": apart})
    workdir = Path(WORKDIR.value)
    paired = nner_jax.evaluate(TEST, workdir / "two-halves", baseline=workdir / "one-half")[
        "baseline"
    ]
    yield f"difference {paired['difference']:.2%}, p = {paired['p_value']:.2g}"


def names() -> Iterator[str]:
    dictionary = data("bc5cdr/dictionary.tsv")
    gold = nner_jax.read(TEST)
    matched = list(Pipeline().stream(gold, Options(overlap="flat", names=load_names(dictionary))))
    yield f"the list alone: test F1 {nner_jax.evaluate(gold, predictions=matched)['f1']:.2%}"
    yield trained("names", {"data.names": dictionary, "data.unlabelled": TRAIN})
    both = nner_jax.load(Path(WORKDIR.value, "names")).predict(gold, names=dictionary)
    yield f"with --names: test F1 {nner_jax.evaluate(gold, predictions=both)['f1']:.2%}"


if __name__ == "__main__":
    run_parts(halves, names)
